package history

import (
	"context"
	"slices"
)

// placeAmongEvents is the rebuild for a late or corrected extract in a history that has an event
// log. The keys that differ are replayed from the extract's time, with its rows as one more sighting.
func (r *recorder) placeAmongEvents(ctx context.Context) error {
	e := &replay{Log: r.table.Companion(EventLog).SQL(r.session), IsExtract: true}
	r.replay = e
	if err := steps(ctx, r.describeLog, r.planReplay); err != nil {
		return err
	}
	e.Incoming = new(*e.Logged)
	e.Incoming.Source += " where false"
	// Events are told apart by their columns that this extract lacks, too.
	for _, c := range e.Others {
		if _, isLogged := e.loggedAs(c); isLogged && len(r.Settings.Check) == 0 {
			e.Checks, e.CheckedLater = append(slices.Clip(e.Checks), value{Alias: c.Alias}), append(e.CheckedLater, c.Alias)
		}
	}
	stage := func(table *string, template string) func(context.Context) error {
		return func(ctx context.Context) error {
			return r.stageEvents(ctx, table, template, "prepare to replay the keys that differ")
		}
	}
	err := steps(ctx, stage(&e.Batch, "batch"), stage(&e.Revisited, "observed keys"), r.orderEvents, r.rebuildFromEvents)
	if err == nil && e.removed.versions+e.added.versions > 0 {
		r.result.Notes = append(r.result.Notes, "the history changed from "+FormatTime(r.result.At)+
			" on, for each key until its next event or extract; rebuild the facts since then")
	}
	return err
}
