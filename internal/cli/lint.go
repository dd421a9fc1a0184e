package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"asof/internal/lint"
	"asof/internal/project"
	"asof/internal/report"
)

func (a *app) lintCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "lint",
		Short:   "Find wrong joins to a history, and risky snapshots",
		Long:    "Find wrong joins to a history, and risky snapshots.\nThe comment 'asof: ignore RULE' on a line, or above it, switches a rule off there.",
		Example: "  asof lint\n  asof lint --select fct_invoices --format json",
	}
	selection := newSelectionFlags(command)
	a.formatFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		a.projectFlags.FullRefresh = true // so that no model needs the database to know its own SQL
		p, nodes, err := a.ownNodes(selection, project.Model, project.Snapshot, project.Analysis)
		if err != nil {
			return err
		}
		return a.withStudy(command.Context(), p, true, func(s study) error {
			findings, unchecked := lint.Check(p, s.reader, nodes)
			if err := command.Context().Err(); err != nil {
				return err
			}
			for _, u := range unchecked {
				a.say("%s is not checked: %s", u.Node.Label(), indented(u.Why.Error()))
			}
			summary := report.Counted(int64(len(findings)), "finding") + " in " + report.Counted(int64(len(nodes)-len(unchecked)), "node")
			return errors.Join(a.printFindings(findings), a.concludeStudy(summary, len(findings), len(unchecked)))
		})
	}
	return command
}

func (a *app) printFindings(findings []lint.Finding) (err error) {
	rows := report.NewRows(a.format, a.stdout)
	for _, f := range findings {
		if rows.ForPeople() {
			a.print("%s:%d: %s [%s]", f.At.File, f.At.Line, f.Message, f.Rule)
			continue
		}
		r := new(row)
		r.text("file", f.At.File)
		r.number("line", int64(f.At.Line))
		r.text("rule", f.Rule)
		r.text("node", f.Node.ID)
		r.text("message", a.redact(f.Message))
		err = errors.Join(err, r.print(rows))
	}
	return errors.Join(err, rows.Close())
}
