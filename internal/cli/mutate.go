package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/mutate"
	"asof/internal/project"
	"asof/internal/report"
)

// mutateRun is one call of mutate.
type mutateRun struct {
	*app
	dbt                           string
	rows                          *report.Rows
	mutants, survivors, unchecked int
	printErr                      error
}

func (a *app) mutateCommand() *cobra.Command {
	m := &mutateRun{app: a}
	command := &cobra.Command{
		Use:     "mutate",
		Short:   "Break a dbt project's models on purpose, and see which tests notice",
		Long:    "Break a dbt project's models on purpose, in a scratch schema, and see which tests notice.\nThe project must be built. No file or real table changes.",
		Example: "  asof mutate\n  asof mutate --select fct_invoices --dbt .venv/bin/dbt",
	}
	selection := newSelectionFlags(command)
	command.Flags().StringVar(&m.dbt, "dbt", "", "`PATH` of a dbt that is to build and test the mutants")
	a.threadsFlag(command)
	a.formatFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if _, err := exec.LookPath(m.dbt); err != nil && command.Flags().Changed("dbt") {
			return wrongCallf("--dbt must name dbt's executable: %w", err)
		}
		a.projectFlags.FullRefresh = true // each mutant is built anew
		p, models, err := a.ownNodes(selection, project.Model)
		if err != nil {
			return err
		}
		m.rows = report.NewRows(a.format, a.stdout)
		err = m.run(command.Context(), mutate.Options{Project: p, Models: models, Judged: m.printOutcome, NotChecked: m.noteUnchecked})
		if err = errors.Join(err, m.printErr, m.rows.Close()); err != nil {
			return err
		}
		summary := fmt.Sprintf("%s in %s: %d caught, %d survived", report.Counted(int64(m.mutants), "mutant"),
			report.Counted(int64(len(models)), "model"), m.mutants-m.survivors, m.survivors)
		return a.concludeStudy(summary+" ("+report.Elapsed(time.Since(p.StartedAt))+")", m.survivors, m.unchecked)
	}
	return command
}

func (m *mutateRun) run(ctx context.Context, options mutate.Options) error {
	var script *mutate.Script
	err := m.withStudy(ctx, options.Project, !mutate.NeedsWriting(options.Project), func(s study) (err error) {
		if options.Bench, options.Reader = s.bench, s.reader; m.dbt == "" {
			return mutate.Run(ctx, options)
		}
		script, err = mutate.Prepare(ctx, options)
		return err
	})
	if err != nil || script == nil {
		return err
	}
	return script.Run(ctx, m.dbt, func() *build.Workbench {
		return build.NewWorkbench(context.WithoutCancel(ctx), options.Project, m.access(false))
	})
}

func (m *mutateRun) noteUnchecked(why error) {
	m.unchecked++
	m.say("%s", indented(why.Error()))
}

func (m *mutateRun) printOutcome(o mutate.Outcome) {
	verdict := "caught"
	if m.mutants++; o.Survived() {
		verdict = "survived"
		m.survivors++
	}
	heading := fmt.Sprintf("%s:%d: %s [%s]", o.At.File, o.At.Line, o.Title, o.Name)
	switch {
	case !m.rows.ForPeople():
		r := new(row)
		r.text("model", o.Model.ID)
		r.text("file", o.At.File)
		r.number("line", int64(o.At.Line))
		r.text("break", o.Name)
		r.text("verdict", verdict)
		r.text("data_tests", strings.Join(o.DataTests, " "))
		r.text("unit_tests", strings.Join(o.UnitTests, " "))
		r.text("failed_models", strings.Join(o.Models, " "))
		r.text("diff", m.redact(o.Diff))
		r.text("needs", o.Catch)
		r.nullIf(!o.Survived())
		m.printErr = errors.Join(m.printErr, r.print(m.rows))
	case o.Survived():
		m.print("%s SURVIVED\n  %s", heading, indented(o.Diff, "It takes "+o.Catch+"."))
	case !m.projectFlags.quiet:
		lines := []string{"data tests: " + someOf(o.DataTests), "unit tests: " + someOf(o.UnitTests)}
		if len(o.Models) > 0 {
			lines = append(lines, "fails to build: "+someOf(o.Models))
		}
		m.print("%s caught\n  %s", heading, indented(lines...))
	}
}

func someOf(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
