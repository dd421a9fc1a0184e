package cli

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

type repairer struct {
	*checker
	how   history.Repairing
	apply bool
}

func (a *app) repairCommand() *cobra.Command {
	r := new(repairer)
	var drop, fix []string
	command := &cobra.Command{
		Use:   "repair TABLE",
		Short: "Mend the damage that verify finds",
		Long: "Print what it takes to mend a Type 2 table, and with --apply do it, as a run that can be undone.\n" +
			"Duplicates, old versions left open and overlaps are mended. Other damage is listed with the flag that would mend it.",
		Example: "  asof repair accounts\n  asof repair accounts --drop null_key --ties updated_at --apply",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			r.how.Drop, r.how.Fix, r.how.DryRun = asDamage(drop), asDamage(fix), !r.apply
			if err := r.how.Validate(); err != nil {
				return wrongCall{err}
			}
			return r.run(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	flags.BoolVar(&r.apply, "apply", false, "write the changes")
	flags.StringSliceVar(&drop, "drop", nil, "remove the versions with this `DAMAGE`, as verify names it (repeatable)")
	flags.StringSliceVar(&fix, "fix", nil, "change the versions with this `DAMAGE` (repeatable)")
	flags.StringVar(&r.how.Ties, "ties", "", "`COLUMN` whose highest value wins among versions with one interval, or any")
	r.checker = a.newChecker(command)
	return command
}

func asDamage(names []string) (all []history.Damage) {
	for _, name := range names {
		all = append(all, history.Damage(strings.ReplaceAll(name, "-", "_")))
	}
	return all
}

func (r *repairer) run(ctx context.Context, name string) error {
	changes := &firstRows{Rows: report.NewRows(r.format, r.stdout)}
	r.how.Changes = changes
	var mended *history.Mended
	err := r.withSession(ctx, writeExisting, func(session engine.Session) error {
		subject, err := r.subject(ctx, session, name)
		if err == nil {
			mended, err = subject.Repair(ctx, r.how)
		}
		return err
	})
	if err == nil && (mended.Changed > 0 || !changes.ForPeople()) {
		err = changes.Close()
	}
	if err != nil {
		return err
	}
	if hidden := mended.Changed - changes.Count(); hidden > 0 {
		r.say("and %s; --format csv lists them all", report.Many(hidden, "more version"))
	}
	switch changed := report.Many(mended.Changed, "version"); {
	case mended.Found == nil:
		r.say("%s is sound; there is nothing to repair", name)
	case mended.Changed > 0 && r.apply:
		r.say("changed or removed %s, as run %d; 'asof undo' takes it back. Rebuild the facts that joined these keys", changed, mended.Run)
	case mended.Changed > 0:
		r.say("this would change or remove %s; add --apply to do it", changed)
	}
	if len(mended.Left) == 0 {
		return nil
	}
	r.sayChoices(mended.Left)
	if left := report.Counted(int64(len(mended.Left)), "finding"); r.apply {
		return fmt.Errorf("%s left", left)
	}
	return nil
}

func (r *repairer) sayChoices(left []history.Finding) {
	r.say("left for you to choose:")
	for _, f := range left {
		r.say("  %s [%s]", findingLine(f), f.Damage)
		for _, remedy := range history.Remedies() {
			value := string(remedy.Damage)
			if remedy.Flag == "ties" {
				value = "COLUMN"
			}
			if remedy.Damage == f.Damage {
				r.say("    --%s %s: %s", remedy.Flag, value, remedy.Effect)
			}
		}
		switch f.Damage {
		case history.Gap, history.NoCurrent:
			r.say("    --deletes invalidate: takes it as a delete")
		case history.LostVersions:
			r.say("    only a backup can bring them back")
		case history.ErasedBack:
			r.say("    'asof erase' removes them again")
		}
	}
}

// firstRows shows people a screenful, and programs all.
type firstRows struct{ *report.Rows }

func (f *firstRows) Row(cells []sql.NullString) error {
	const screenful = 30
	if f.ForPeople() && f.Count() >= screenful {
		return nil
	}
	return f.Rows.Row(cells)
}
