package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/health"
	"asof/internal/history"
	"asof/internal/report"
)

// People see this many of a ledger's rows, unless they ask for more.
const runsShown = 20

// watcher is one call of status.
type watcher struct {
	*asker
	expectEvery string
	last        int
	testsNotice bool
}

// checkup is a history's health under the name by which it was asked for.
type checkup struct {
	name  string
	table *history.Table
	*health.Health
}

func (a *app) statusCommand() *cobra.Command {
	w := &watcher{asker: &asker{app: a}}
	command := &cobra.Command{
		Use:   "status [TABLE]",
		Short: "Show each history's last run, its size, and what needs attention",
		Long: "Show each history's last run, its size and growth, and what needs attention. With a TABLE, list its runs.\n" +
			"The exit status is 1 if a run is overdue, or the last one was refused, skipped keys or changed far more than usual.",
		Example: "  asof status\n  asof status accounts --last 100",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := history.ParseRhythm(w.expectEvery); err != nil {
				return wrongCall{err}
			}
			if w.testsNotice {
				return a.testNotice(command.Context())
			}
			if w.last < 0 {
				return wrongCallf("--last must not be below 0")
			}
			if !command.Flags().Changed("last") && a.format == report.Table {
				w.last = runsShown
			}
			return w.run(command.Context(), args)
		},
	}
	command.Flags().StringVar(&w.expectEvery, "expect-every", "", "`LENGTH` of time between runs, in place of each history's setting")
	command.Flags().IntVar(&w.last, "last", 0, fmt.Sprintf("list this `NUMBER` of runs, or all with 0 (default %d in a table, else all)", runsShown))
	command.Flags().BoolVar(&w.testsNotice, "test-notice", false, "only send a notice to the channels that the ASOF_NOTIFY variables name")
	a.formatFlag(command)
	return command
}

func (w *watcher) run(ctx context.Context, args []string) error {
	var checkups []checkup
	rows := report.NewRows(w.format, w.stdout)
	err := w.withSession(ctx, readExisting, func(session engine.Session) (err error) {
		if len(args) == 0 {
			checkups, err = w.checkAll(ctx, session)
			for _, c := range checkups {
				err = errors.Join(err, c.row(rows.ForPeople()).print(rows))
			}
			return err
		}
		c, err := w.check(ctx, session, args[0])
		if checkups = append(checkups, c); err != nil {
			return err
		}
		return health.EachRun(ctx, session, c.table, w.last, func(run health.Run) error { return runRow(run, rows.ForPeople()).print(rows) })
	})
	if err != nil {
		return err
	}
	return errors.Join(rows.Close(), w.tellConcerns(checkups, rows.ForPeople()))
}

// checkAll takes a history that cannot be read as one more thing that is wrong.
func (w *watcher) checkAll(ctx context.Context, session engine.Session) (checkups []checkup, err error) {
	names, dropped, err := w.findHistories(ctx, session)
	if err != nil {
		return nil, err
	}
	for _, place := range dropped {
		checkups = append(checkups, checkup{name: place.String(), Health: health.OfDropped(place)})
	}
	err = eachHistory(ctx, session, names, func(name string) {
		c, err := w.check(ctx, session, name)
		if err != nil {
			c.Health = &health.Health{Concerns: []health.Concern{{Kind: "unreadable", State: health.Wrong, Message: "it cannot be read", Detail: err.Error()}}}
		}
		checkups = append(checkups, c)
	})
	if errors.Is(err, errNoHistory) && len(dropped) > 0 {
		err = nil
	}
	return checkups, err
}

func (w *watcher) check(ctx context.Context, session engine.Session, name string) (c checkup, err error) {
	c.name = name
	table, settings, err := w.presentSettings(ctx, session, name)
	if err != nil {
		return c, err
	}
	c.table, settings.ExpectEvery = table, cmp.Or(w.expectEvery, settings.ExpectEvery)
	if c.Health, err = health.Check(ctx, session, table, settings); err != nil || settings.Key == nil { // only repaired, or all undone
		return c, err
	}
	return c, c.ReadTable(ctx, session, table, settings)
}

func (w *watcher) tellConcerns(checkups []checkup, forPeople bool) error {
	tell, gap := w.say, ""
	if forPeople {
		tell, gap = w.print, "\n"
	}
	var failing []string
	for _, c := range checkups {
		for _, concern := range c.Concerns {
			tell("%s%s: %s: %s", gap, report.Printable(c.name), concern.State, indented(concern.Message, concern.Detail))
			if gap = ""; concern.State == health.Wrong || w.projectFlags.warnError {
				w.raise(c.name, concern.Kind, concern.Message, concern.Detail)
			}
		}
		if c.State() == health.Wrong || c.State() == health.Warning && w.projectFlags.warnError {
			failing = append(failing, c.name)
		}
	}
	if failing == nil {
		return nil
	}
	return errors.New("something is wrong with " + strings.Join(failing, ", "))
}

func (c checkup) row(forPeople bool) *row {
	r, last := new(row), cmp.Or(c.Last, new(health.Run))
	r.text("table", c.name)
	r.text("state", string(c.State()))
	r.time("last_run", last.At, forPeople)
	if forPeople {
		r.text("age", report.Span(max(0, c.Now.Unix()-last.At.Unix())))
		r.nullIf(c.Last == nil)
		r.figure("versions", "", c.Versions)
		r.figure("open", "", c.OpenVersions)
		r.figure(fmt.Sprintf("last %d days", health.GrowthDays), "+", c.Growth)
		r.text("expected every", c.ExpectEvery)
		return r
	}
	r.counts(&history.Result{Counts: last.Counts})
	r.number("versions", c.Versions)
	r.number("open_versions", c.OpenVersions)
	r.number(fmt.Sprintf("versions_in_%d_days", health.GrowthDays), c.Growth)
	r.text("expect_every", c.ExpectEvery)
	r.nullIf(c.ExpectEvery == "")
	r.time("due", c.Due, false)
	holes, concerns := []map[string]string{}, []map[string]string{}
	for _, hole := range c.Holes {
		holes = append(holes, map[string]string{"from": hole.From.Format(time.RFC3339Nano), "to": hole.To.Format(time.RFC3339Nano)})
	}
	for _, concern := range c.Concerns {
		concerns = append(concerns, map[string]string{"kind": concern.Kind, "state": string(concern.State), "message": concern.Message, "detail": concern.Detail})
	}
	r.nested("holes", holes)
	r.nested("concerns", concerns)
	return r
}

func runRow(run health.Run, forPeople bool) *row {
	r := new(row)
	r.number("run", run.Number)
	r.time("at", run.At, forPeople)
	if !forPeople {
		r.time("written_at", run.WrittenAt, false)
	}
	r.text("kind", string(run.Kind))
	r.text("outcome", run.Outcome)
	if run.IsRefused() {
		r.counts(nil)
	} else {
		r.counts(&history.Result{Counts: run.Counts})
	}
	r.number("versions", run.Versions)
	r.nullIf(run.IsRefused())
	r.text("source", run.Source)
	if forPeople {
		run.Message = report.Clipped(run.Message, 60)
	}
	r.text("message", run.Message)
	return r
}
