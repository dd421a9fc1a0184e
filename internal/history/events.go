package history

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

// The kinds of run whose source holds change events.
const (
	Events   Kind = "events"
	Followed Kind = "followed"
)

// The columns that a source of events has beside the row's own.
const (
	// OperationColumn holds Upsert, Delete or Truncate.
	OperationColumn = "asof_operation"
	// TimeColumn is a timestamp. Without a zone, it is in the table's.
	TimeColumn = "asof_time"
	// SequenceColumn is text that sorts bytewise in the order of the events. A delete and an
	// upsert with one sequence are a change of key.
	SequenceColumn = "asof_sequence"
	// UnchangedColumn, if there is one, lists as |a|b| the columns that an event left out. They
	// are NULL in its row, and carry over from the state before.
	UnchangedColumn = "asof_unchanged"
	// ArrivalColumn, if there is one, numbers the events of a source whose sequence can tie.
	ArrivalColumn = "asof_arrival"
)

// The operations. A delete needs only the key, and a truncate has none.
const (
	Upsert   = "upsert"
	Delete   = "delete"
	Truncate = "truncate"
)

// TakesEvents reports whether a run of this kind reads change events.
func (k Kind) TakesEvents() bool { return k == Events || k == Followed }

// batch describes the events of one run.
type batch struct {
	events, truncates           int64
	firstSequence, lastSequence sql.NullString
	// omits is set if some event left a value out.
	omits bool
	// fresh counts those that the log did not have.
	fresh int64
}

// recordEvents adds events to the log, and rebuilds the keys that they touch.
func (r *recorder) recordEvents(ctx context.Context) error {
	return steps(ctx,
		r.openTable,
		r.settleIndexes,
		r.readClock,
		r.importSource,
		r.planEvents,
		r.inspectUnlessFollowed,
		r.refuseToOverwrite,
		r.planReplay,
		r.recallOrder,
		r.stageBatch,
		r.refuseMixedOrders,
		r.findOmissions,
		r.inherit,
		r.findRevisited,
		r.orderEvents,
		r.checkFarDelays,
		r.rebuildFromEvents,
		r.countEvents,
		r.write,
	)
}

// readClock gives the run a time until its events give it theirs.
func (r *recorder) readClock(ctx context.Context) (err error) {
	if r.now, err = r.session.Now(ctx); err != nil {
		return err
	}
	zone, err := r.useZone(ctx)
	if err == nil {
		r.result.At = r.now.In(zone)
	}
	return err
}

// planEvents plans for the row's columns, and leaves the others to the replay.
func (r *recorder) planEvents(ctx context.Context) error {
	e := &replay{source: r.Source.Query, Log: r.table.Companion(EventLog).SQL(r.session)}
	r.replay = e
	if err := r.readEventColumns(ctx); err != nil {
		return err
	}
	if err := r.makePlan(ctx); err != nil || r.plan.Exists {
		return err
	}
	if r.DryRun {
		r.result.Created = true
		r.plan.standForEmptyTable()
		return nil
	}
	r.plan.Source, r.plan.MayKeepDates = "select * from (\n"+r.plan.Source+"\n) as source where false", false
	err := r.run(ctx, r.createStatements())
	if r.result.Created = true; err == nil {
		r.table, err = Open(ctx, r.session, r.Table)
	}
	if err != nil {
		return err
	}
	r.table.Last = &Entry{Settings: r.Settings, Reading: r.Source.Reading, Zone: r.result.At.Location().String()}
	return r.makePlan(ctx)
}

// standForEmptyTable lets a dry run read a history that it may not create.
func (p *plan) standForEmptyTable() {
	never := cast(p, "null", p.clock)
	p.Validity = Validity{From: never, To: never, IsMarker: "false"}
	p.StoredID, p.StoredUpdatedAt, p.IsCurrent = p.AsText("null"), never, "false"
	p.StoredRow, p.NoHistory = p.StoredID, "(select 1 as absent where false)"
}

// readEventColumns narrows the source to the row. A column that only earlier events had is NULL in these.
func (r *recorder) readEventColumns(ctx context.Context) error {
	d, e := r.session, r.replay
	incoming, err := d.Describe(ctx, e.source)
	if err == nil {
		err = r.describeLog(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot read the events: %w", err)
	}
	names, err := r.withoutFormerSpellings(engine.Names(incoming))
	if err != nil {
		return err
	}
	var row, own []string
	for _, c := range logColumns(engine.TimestampType()) {
		name := d.Fold(c.Name)
		switch at := slices.Index(names, name); {
		case engine.IndexOfName(names, c.Name) >= 0 && (at < 0 || c.Name == reachColumn || c.Name == runColumn):
			return refuse("the events have a column %q, which is the name of one of the log's own; rename it", c.Name)
		case at >= 0:
			if own = append(own, d.Quote(name)); c.Name == TimeColumn {
				e.timeType = incoming[at].Type
			}
		case c.Name == UnchangedColumn || c.Name == ArrivalColumn:
			own = append(own, cast(d, "null", c.Type)+" as "+d.Quote(name))
		}
	}
	for _, name := range names {
		if !isLogColumn(name) {
			row = append(row, d.Quote(name))
		}
	}
	for _, c := range r.table.DataColumns(r.Settings.Meta) {
		if engine.IndexOfName(names, c.Name) < 0 && (slices.Contains(engine.Names(e.logged), c.Name) || r.Settings.mentions(c.Name)) {
			row = append(row, cast(d, "null", c.Type)+" as "+d.Quote(c.Name))
		}
	}
	from := " from (\n" + e.source + "\n) as events"
	r.Source.Query = "select " + strings.Join(row, ", ") + from
	e.source = "select " + strings.Join(append(row, own...), ", ") + from
	return nil
}

// withoutFormerSpellings lets a column of integers become text. The log keeps no spelling, and of a value
// that has several, such as 10 and 10.00, a repeated event would no longer be the logged one.
func (r *recorder) withoutFormerSpellings(names []string) ([]string, error) {
	r.Source.NowText = maps.Clone(r.Source.NowText)
	for _, name := range slices.Sorted(maps.Keys(r.Source.NowText)) {
		extra := r.Source.NowText[name]
		if stored, _ := r.table.Column(name); extra != "" && stored.Type.Kind != engine.Integer {
			return nil, refuse("column %q is %s, and among events only integers can become text; name a value that means none with --null, "+
				"or apply all events to a new history, with --as and this --type", name, r.session.TypeName(stored.Type))
		}
		names, r.Source.NowText[name] = slices.DeleteFunc(names, func(other string) bool { return other == extra }), ""
	}
	return names, nil
}

// mentions reports that a setting other than the key needs the column.
func (s Settings) mentions(column string) bool {
	named := slices.Concat(s.Check, s.Ignore, s.CurrentColumns, []string{s.UpdatedAt})
	return s.typeOf(column) != Type2 || slices.ContainsFunc(named, func(text string) bool { return findColumn([]string{column}, text) == 0 })
}

// inspectUnlessFollowed takes the ledger's word for the table between the batches of a stream,
// which come too often to count it. The keys that a batch touches are checked all the same.
func (r *recorder) inspectUnlessFollowed(ctx context.Context) error {
	if last := r.table.Last; r.Kind == Followed && last != nil && last.Kind == Followed {
		r.before = census{versions: last.Versions, open: last.OpenVersions, current: last.OpenVersions, isAssumed: true}
		if r.isAsLeft() {
			return r.checkOpenEnd(ctx)
		}
		r.before = census{}
	}
	return r.inspectTable(ctx)
}

// stageBatch reads the source, once, and refuses events that cannot be placed.
func (r *recorder) stageBatch(ctx context.Context) (err error) {
	e := r.replay
	e.Incoming = e.reading(e.source)
	if e.Batch, err = r.stageFrom(ctx, e, "batch", "read the events"); err != nil {
		return err
	}
	var first, last sql.NullString
	var faults, partKeys, omissions int64
	err = engine.Scan(ctx, r.session, render("survey batch", e),
		&e.events, &e.truncates, &faults, &partKeys, &omissions, &first, &last, &e.firstSequence, &e.lastSequence)
	if err != nil {
		return fmt.Errorf("cannot read the events: %w", err)
	}
	if faults > 0 {
		return r.refuseEvents(ctx, "faulty events")
	}
	r.plan.KeysAreWhole, e.Whole.KeysAreWhole = partKeys == 0 && e.truncates == 0, partKeys == 0 && e.truncates == 0
	e.FirstTime, e.omits = r.plan.storedTime(first), omissions > 0
	switch zone := r.result.At.Location(); {
	case !r.At.IsNow():
		r.result.At = r.At.Resolve(zone, r.now)
	case last.Valid:
		r.result.At = readTime(last, zone)
	case r.table.Last != nil && !r.result.Created:
		r.result.At = r.table.Last.At.In(zone)
	}
	return nil
}

// refuseEvents takes a template that gives a cause, a count and an example in each row.
func (r *recorder) refuseEvents(ctx context.Context, template string) error {
	var cause string
	var events int64
	var examples []string
	err := engine.Each(ctx, r.session, render(template, r.replay), func(row *sql.Rows) error {
		var this, example string
		var count int64
		err := row.Scan(&this, &count, &example)
		if cause == "" || this == cause {
			cause, events, examples = this, count, append(examples, example)
		}
		return err
	})
	if cause == "" {
		return err
	}
	s, counted := r.Settings, report.Counted(events, "event")
	such := fmt.Sprintf(" (%s: %s)", strings.Join(s.Key, ", "), listExamples(examples))
	return &Refusal{NullKey: cause == "null", Reason: map[string]string{
		"null":      fmt.Sprintf("the key (%s) is NULL in %s", strings.Join(s.Key, ", "), counted),
		"malformed": "the operation, time or sequence is missing in " + counted + such,
		"future":    fmt.Sprintf("the time is more than %s (max_future) ahead in %s%s; check its unit", s.MaxFuture, counted, such),
		"conflict": "the key and sequence of " + counted + " are those of another with other content" + such +
			"; a sequence must tell all of a key's events apart, so give --sequence-restart if it has begun anew",
	}[cause]}
}
