package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

type undoer struct {
	*asker
	consent
	how  history.Undoing
	name string
	done *history.Reversal
}

func (a *app) undoCommand() *cobra.Command {
	u := &undoer{asker: &asker{app: a}}
	var to int64
	command := &cobra.Command{
		Use:   "undo TABLE",
		Short: "Take back the latest run, or all since an earlier one",
		Long: "Bring a history back to exactly what it was. It shows the effect first, and asks.\n" +
			"An undo is a run too, so a second one takes the first back. To go further, use --to; 'asof status TABLE' lists the runs.",
		Example: "  asof undo accounts\n  asof undo accounts --to 12 --yes",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			flags := command.Flags()
			if flags.Changed("to") {
				u.how.To = &to
			}
			if to < 0 || flags.Changed("before") && (u.how.Before < 1 || u.how.To != nil) {
				return wrongCallf("give the number of a run, in --to or in --before")
			}
			u.name = args[0]
			work := func(dryRun bool) error { return u.undo(command.Context(), dryRun) }
			err := a.inTurn(u.consent, "Undo this?", work, u.show, u.row)
			if err == nil && !u.dryRun {
				a.say("done, as run %d; another undo takes it back", u.done.Run)
			}
			return err
		},
	}
	command.Flags().Int64Var(&to, "to", 0, "go back to the table as `RUN` left it")
	command.Flags().Int64Var(&u.how.Before, "before", 0, "go back to the table as `RUN` found it")
	u.register(command)
	a.formatFlag(command)
	return command
}

func (u *undoer) undo(ctx context.Context, dryRun bool) error {
	return u.withSession(ctx, writeExisting, func(session engine.Session) error {
		table, _, err := u.findVersions(ctx, session, u.name)
		if err != nil {
			return err
		}
		u.how.Table, u.how.DryRun = table.Relation, dryRun
		if u.done, err = history.Undo(ctx, session, u.how); err == nil {
			u.how.Latest = u.done.Latest // what is then done is what was shown
		}
		return err
	})
}

func (u *undoer) show() {
	u.print("%s goes back to before run %d", report.Printable(u.name), u.done.Restored+1)
	const mostListed = 20
	list := func(verb string, runs []history.PastRun) {
		for _, run := range runs[:min(len(runs), mostListed)] {
			u.print("  %s run %d (%s, %s): %s", verb, run.Run, report.Printable(cmp.Or(run.Source, string(run.Kind))), history.FormatTime(run.At), run.Summary())
		}
		if more := len(runs) - mostListed; more > 0 {
			u.print("  and %s", report.Many(int64(more), "more run"))
		}
	}
	list("takes back", u.done.TakenBack)
	list("brings back", u.done.BroughtBack)
	u.printEffect(u.done.Effect)
}

func (u *undoer) row(isWritten bool) *row {
	r := new(row)
	r.text("table", u.name)
	r.number("restored_run", u.done.Restored)
	for i, runs := range [][]history.PastRun{u.done.TakenBack, u.done.BroughtBack} {
		numbers := []int64{}
		for _, run := range runs {
			numbers = append(numbers, run.Run)
		}
		r.nested([]string{"taken_back", "brought_back"}[i], numbers)
	}
	r.effect(u.done.Effect, isWritten)
	return r
}
