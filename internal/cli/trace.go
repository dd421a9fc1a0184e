package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/report"
	"asof/internal/suggest"
	"asof/internal/trace"
)

func (a *app) traceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "trace MODEL",
		Short:   "Count the rows of each CTE of a model, and find the one that is empty or fans out",
		Example: "  asof trace fct_orders",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			p, n, err := a.oneModel(args[0])
			if err != nil {
				return err
			}
			return a.withStudy(command.Context(), p, true, func(s study) error { return a.trace(command.Context(), s, n) })
		},
	}
	command.Flags().BoolVarP(&a.projectFlags.FullRefresh, "full-refresh", "f", false, "trace an incremental model's first run (DBT_FULL_REFRESH)")
	a.formatFlag(command)
	return command
}

// oneModel finds a model or a snapshot by its name or its file.
func (a *app) oneModel(name string) (*project.Project, *project.Node, error) {
	p, err := a.loadProject()
	if err != nil {
		return nil, nil, err
	}
	var found *project.Node
	var names []string
	for _, n := range p.Nodes {
		if n.Kind != project.Model && n.Kind != project.Snapshot {
			continue
		}
		if names = append(names, n.Label()); (n.Label() == name || n.At.File == name) && (found == nil || n.Package == p.Root) {
			found = n
		}
	}
	if found == nil {
		return nil, nil, wrongCallf("there is no model named %q%s", name, suggest.NearestHint(name, names))
	}
	return p, found, nil
}

func (a *app) trace(ctx context.Context, s study, n *project.Node) error {
	query, own, err := s.bench.Compile(ctx, n, nil)
	if err != nil {
		return err
	}
	var steps []trace.Step
	err = s.bench.WithSession(ctx, func(ctx context.Context, session engine.Session) (err error) {
		if err := build.RunHeader(ctx, session, n); err != nil {
			return err
		}
		steps, err = trace.Run(ctx, session, s.parser, query)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s is not checked: %w", n.Label(), err)
	}
	rows, culprit, verdict := report.NewRows(a.format, a.stdout), trace.Culprit(steps), "no step is empty or fans out"
	for i, step := range steps {
		r, name, line := new(row), cmp.Or(strings.ReplaceAll(step.Name, "__dbt__cte__", ""), n.Label()), 0
		// Ephemeral models stand in front of the model's own SQL, so its offsets count from the end.
		if offset := step.Offset - len(query) + len(own.SQL); !strings.HasPrefix(step.Name, "__dbt__cte__") {
			line = own.Position(offset).Line
		}
		r.text("step", name)
		r.number("line", int64(line))
		r.nullIf(line == 0)
		r.number("rows", step.Rows)
		r.nullIf(step.Finding == trace.Fails)
		if i == culprit {
			verdict = fmt.Sprintf("%s:%d: %s %s", n.At.File, max(line, n.At.Line), name, strings.Replace(string(step.Finding), "empty", "is empty", 1))
			verdict += strings.TrimSuffix(": "+report.Printable(step.Why), ": ")
		}
		if rows.ForPeople() && i == culprit {
			step.Finding += " ←"
		}
		r.text("finding", string(step.Finding))
		if !rows.ForPeople() {
			r.text("why", a.redact(step.Why))
		}
		err = errors.Join(err, r.print(rows))
	}
	if err = errors.Join(err, rows.Close()); err != nil || culprit >= 0 && steps[culprit].Finding == trace.Fails {
		return cmp.Or(err, errors.New(verdict))
	}
	if rows.ForPeople() {
		a.print("\n%s", verdict)
	}
	if culprit < 0 || steps[culprit].Finding == trace.FansOutInGroups {
		return nil
	}
	return fmt.Errorf("%s has a step that is empty or fans out", n.Label())
}
