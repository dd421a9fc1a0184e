package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

// replay is what sql/events.sql and sql/replay.sql are filled with. It turns events into the
// observations of a rebuild. Most keys go on from their open version. A key is revisited, with
// all its logged events, only if a new one does not simply follow them.
type replay struct {
	*rebuilding
	batch
	Log string
	// Incoming and Logged read the new events and the log as source rows.
	Incoming, Logged *plan
	// FirstTime is the earliest of the batch.
	FirstTime string
	// LastExtract is the time of the latest extract, if that is not before the batch.
	LastExtract string
	// ExtractTimes has, for each one that follows an event, its time and that of the one before.
	ExtractTimes []string
	// Omitted has the columns that some event left out.
	Omitted []omission
	// IsExtract is set if no event is fresh, and the news is a late extract.
	IsExtract bool
	// Careful counts identical events once.
	Careful bool
	// These are scratch tables. Those from Revisited on may be empty, if nothing needs them.
	Batch, FormerKeys, Touched, Open, Ordered              string
	Revisited, Overtaken, Delayed, Formerly, Cuts, Sighted string

	source             string
	logged             []engine.Column
	timeType           engine.Type
	order, formerOrder eventOrder
	zone               *time.Location
}

// omission is a column that some events left out. Lists has the values of asof_unchanged that say so.
type omission struct {
	Column       column
	Alias, Lists string
}

// Truncates reports that the batch ends every key.
func (e *replay) Truncates() bool { return e.truncates > 0 }

// FirstSequence is the lowest of the batch.
func (e *replay) FirstSequence() string { return e.Literal(e.firstSequence.String) }

// Row has the aliases of all that an event tells of its row.
func (e *replay) Row() []string {
	return append([]string{"updated_at"}, e.Cells...)
}

// LeftOut holds for an event that does not tell the column with this alias. It is empty if all do.
func (e *replay) LeftOut(alias string) string {
	if i := slices.IndexFunc(e.Omitted, func(o omission) bool { return o.Alias == alias }); i >= 0 {
		return "coalesce(" + UnchangedColumn + " in (" + e.Omitted[i].Lists + "), false)"
	}
	return ""
}

// IsVersioned holds for a column whose latest value the open version is sure to have.
func (e *replay) IsVersioned(c column) bool {
	return c.scd != Type2 || slices.ContainsFunc(e.Checks, func(check value) bool { return check.Alias == c.Alias })
}

// remembered is a Type 3 column, with the aliases of the stored columns beside it.
type remembered struct{ Alias, Previous, ChangedAt string }

// Remembered lists the Type 3 columns.
func (e *replay) Remembered() (all []remembered) {
	for _, c := range e.Columns {
		var besides []string
		for _, d := range e.Derived {
			at := slices.IndexFunc(e.Others, func(other column) bool { return other.StoredName == d.Name })
			if c.scd == Type3 && d.Of.Alias == c.Alias && at >= 0 {
				besides = append(besides, e.Others[at].Alias)
			}
		}
		if len(besides) == 2 {
			all = append(all, remembered{c.Alias, besides[0], besides[1]})
		}
	}
	return all
}

// RememberedAs is nil unless the alias is that of a Type 3 column or of one beside it.
func (e *replay) RememberedAs(alias string) *remembered {
	for _, c := range e.Remembered() {
		if alias == c.Alias || alias == c.Previous || alias == c.ChangedAt {
			return &c
		}
	}
	return nil
}

// Recomputed gives a checked expression over the completed row s, if it may have read a value that was left out.
func (e *replay) Recomputed(alias string) string {
	at := slices.IndexFunc(e.Checks, func(check value) bool { return check.Alias == alias && check.Stored != "" })
	if at < 0 || e.Omitted == nil {
		return ""
	}
	named := make([]string, len(e.Columns))
	for i, c := range e.Columns {
		named[i] = c.restored(e, "s."+c.Alias) + " as " + c.Name
	}
	return "(select " + e.Checks[at].Stored + " from (select " + strings.Join(named, ", ") + ") as completed)"
}

// Over gives a template that takes some SQL what another template comes to.
func (e *replay) Over(template string) map[string]any {
	return map[string]any{"E": e, "Of": render(template, e)}
}

func (r *recorder) stageEvents(ctx context.Context, table *string, template, purpose string) (err error) {
	*table, err = r.stageFrom(ctx, r.replay, template, purpose)
	return err
}

func (r *recorder) planReplay(ctx context.Context) (err error) {
	e := r.replay
	r.plan.Strategy = Check // an event is news whatever its updated_at
	if e.rebuilding, err = r.planRebuild(ctx); err != nil {
		return err
	}
	e.Replay, e.HoldsBack, e.CheckedLater, e.Logged = e, false, nil, e.readingLog()
	for _, check := range e.Checks {
		e.CheckedLater = append(e.CheckedLater, check.Alias)
	}
	return nil
}

// orderEvents puts each key's events in order, and finds when each takes effect.
func (r *recorder) orderEvents(ctx context.Context) error {
	e := r.replay
	if e.Revisited != "" {
		if err := r.findOmissions(ctx); err != nil {
			return err
		}
	} else if e.Omitted == nil {
		if err := r.takeAsOrdered(ctx); err != nil || e.Ordered != "" {
			return err
		}
	}
	var twins, backwards int64
	for {
		err := r.stageEvents(ctx, &e.Ordered, "ordered events", "put each key's events in order")
		if err == nil {
			err = engine.Scan(ctx, r.session, render("survey order", e), &e.fresh, &twins, &backwards)
		}
		if err != nil {
			return err
		}
		if twins == 0 || e.Careful {
			break
		}
		e.Careful = true
	}
	if twins > 0 {
		if err := r.refuseEvents(ctx, "conflicting events"); err != nil {
			return err
		}
	}
	if backwards == 0 {
		return nil
	}
	return r.stageEvents(ctx, &e.Delayed, "delayed events", "move on the times that run backwards")
}

// takeAsOrdered spares a batch the sort of its rows, if none is repeated and no key's times run backwards.
// No value is carried among these events, so one that gives way at its instant is simply left out.
func (r *recorder) takeAsOrdered(ctx context.Context) error {
	e := r.replay
	table, err := r.stageFrom(ctx, e, "overtaken events", "find the events that give way to the next")
	var overtaken, tangled int64
	if err == nil {
		err = engine.Scan(ctx, r.session, "select count(*), count(case when is_tangled then 1 end) from "+table, &overtaken, &tangled)
	}
	if tangled == 0 {
		e.Ordered, e.fresh = "(select *, 1 as turn, true as lasts from "+e.Batch+")", e.events
	}
	if tangled == 0 && overtaken > 0 {
		e.Overtaken = table
	}
	return err
}

// findOmissions looks at the batch, and at the logged events of the revisited keys once those are known.
func (r *recorder) findOmissions(ctx context.Context) error {
	e := r.replay
	if !e.omits && e.Revisited == "" {
		return nil
	}
	lists, err := engine.Strings(ctx, r.session, render("lists of omissions", e))
	e.Omitted = nil
	for _, c := range e.Whole.Columns {
		var naming []string
		for _, list := range lists {
			if strings.Contains(strings.ToLower(list), "|"+strings.ToLower(c.stored.Name)+"|") {
				naming = append(naming, e.Literal(list))
			}
		}
		if naming != nil {
			e.Omitted = append(e.Omitted, omission{c, c.Alias, strings.Join(naming, ", ")})
		}
	}
	return err
}

func (r *recorder) findRevisited(ctx context.Context) error {
	e := r.replay
	err := r.stageEvents(ctx, &e.Touched, "touched keys", "list the keys of the events")
	if err == nil {
		err = r.stageEvents(ctx, &e.Open, "open versions", "read their open versions")
	}
	if err != nil || e.events == 0 {
		return err
	}
	extracts, err := r.extractsSince(ctx, e.FirstTime)
	if len(extracts) > 0 {
		e.LastExtract = extracts[len(extracts)-1]
	}
	if err == nil {
		err = r.stageEvents(ctx, &e.Revisited, "revisited keys", "find the keys whose events do not simply follow their past")
	}
	var keys int64
	if err == nil {
		err = engine.Scan(ctx, r.session, "select count(*) from "+e.Revisited, &keys)
	}
	if keys == 0 && !e.Truncates() {
		e.Revisited = ""
	}
	return err
}

// extractsSince lists the times of the whole extracts that are not before a time, all as SQL.
func (r *recorder) extractsSince(ctx context.Context, since string) (times []string, err error) {
	if r.table.Last == nil || r.result.Created {
		return nil, nil
	}
	var text sql.NullString
	if err := engine.Scan(ctx, r.session, "select "+r.plan.AsText(since), &text); err != nil || !text.Valid {
		return nil, err
	}
	zone := r.result.At.Location()
	from := readTime(text, zone)
	if r.table.Last.At.Before(from) {
		return nil, nil
	}
	found, err := r.table.wholeRunTimes(ctx, Extract, from, zone)
	for _, at := range found {
		times = append(times, r.plan.timeOrNull(at))
	}
	return times, err
}

// rebuildFromEvents works out the versions of the keys that have news.
func (r *recorder) rebuildFromEvents(ctx context.Context) error {
	e := r.replay
	if e.Revisited != "" {
		if err := r.stageCuts(ctx); err != nil {
			return err
		}
	}
	if err := r.stageStored(ctx, e.rebuilding); err != nil {
		return err
	}
	if e.Cuts != "" && len(e.Remembered()) > 0 {
		if err := r.stageEvents(ctx, &e.Sighted, "sightings", "list all that was seen of those keys"); err != nil {
			return err
		}
	}
	return r.stageRebuilt(ctx, e.rebuilding)
}

func (r *recorder) countEvents(ctx context.Context) error {
	e, c := r.replay, &r.result.Counts
	if err := engine.Scan(ctx, r.session, render("tally events", e), &c.New, &c.Changed, &c.Deleted, &c.Unchanged, &c.Overwritten); err != nil {
		return fmt.Errorf("cannot count the changes: %w", err)
	}
	c.Unchanged = max(0, e.fresh-e.truncates-c.Unchanged-c.Overwritten)
	r.result.Events, r.result.RepeatedEvents, r.result.Repeated = e.fresh, e.events-e.fresh, e.fresh == 0 && !r.result.Created
	return nil
}

// stageCuts finds the time from which each revisited key is replayed, and the extracts that saw it since its first event.
func (r *recorder) stageCuts(ctx context.Context) error {
	e := r.replay
	err := r.stageEvents(ctx, &e.Formerly, "former starts", "find when the logged events took effect so far")
	if err == nil {
		err = r.stageEvents(ctx, &e.Cuts, "cuts", "find from when each revisited key is replayed")
	}
	if err != nil {
		return err
	}
	extracts, err := r.extractsSince(ctx, render("first sighting", e))
	before := e.Nothing
	for _, at := range extracts {
		e.ExtractTimes, before = append(e.ExtractTimes, "("+at+", "+before+")"), at
	}
	var earliest sql.NullString
	if err == nil && !e.IsExtract {
		err = engine.Scan(ctx, r.session, render("earliest late event", e), &earliest)
	}
	if earliest.Valid {
		r.result.Notes = append(r.result.Notes, "some events are late, so the history may have changed from "+
			FormatTime(readTime(earliest, r.result.At.Location()))+" on; rebuild the facts since then")
	}
	if earliest.Valid && e.LastExtract != "" {
		r.result.Notes = append(r.result.Notes, "some events are older than an extract, which is taken to have seen what the table shows for its time")
	}
	return err
}
