package history

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
)

const (
	// reachColumn is no earlier than the event's start. In the rows that a run logs for a key, its
	// highest value is when the key's last event then started, which tells a later run if it is late.
	reachColumn = "asof_reach"
	runColumn   = "asof_run"
)

// logColumns are those that the log has beside the source's.
func logColumns(clock engine.Type) []engine.Column {
	text, number := engine.TextType(), engine.BigintType()
	return []engine.Column{
		{Name: OperationColumn, Type: text}, {Name: TimeColumn, Type: clock}, {Name: SequenceColumn, Type: text},
		{Name: UnchangedColumn, Type: text}, {Name: ArrivalColumn, Type: number}, {Name: reachColumn, Type: clock}, {Name: runColumn, Type: number},
	}
}

func isLogColumn(name string) bool {
	return engine.IndexOfName(engine.Names(logColumns(engine.TimestampType())), name) >= 0
}

func (r *recorder) describeLog(ctx context.Context) (err error) {
	if r.table.Exists() && r.table.Has(EventLog) {
		r.replay.logged, err = r.session.Describe(ctx, "select * from "+r.replay.Log)
	}
	return err
}

// EventTime reads an incoming event's time on the history's clock.
func (e *replay) EventTime() string { return e.Convert(TimeColumn, e.timeType, e.clock) }

// reading returns a plan whose source rows are these events.
func (e *replay) reading(query string, more ...string) *plan {
	p := new(*e.Whole)
	p.Source, p.Careful = query, false
	p.Passed = append([]string{OperationColumn, TimeColumn, SequenceColumn, UnchangedColumn, ArrivalColumn}, more...)
	return p
}

// readingLog is nil if there is no log yet.
func (e *replay) readingLog() *plan {
	if e.logged == nil {
		return nil
	}
	p := e.reading("select * from "+e.Log, reachColumn, runColumn)
	p.Columns = slices.Clone(p.Columns)
	for i, c := range p.Columns {
		p.Columns[i].Incoming = cast(p, "null", c.Type)
		if logged, found := e.loggedAs(c); found {
			p.Columns[i].Incoming = convert(p, c.StoredName, logged.Type, c.Type)
		}
	}
	return p
}

func (e *replay) loggedAs(c column) (engine.Column, bool) {
	if i := slices.Index(engine.Names(e.logged), c.stored.Name); i >= 0 {
		return e.logged[i], true
	}
	return engine.Column{}, false
}

// logStatements spell the run's number out, since a subquery for it would have DuckDB write on one thread.
func (r *recorder) logStatements() (statements []engine.Statement) {
	e := r.replay
	if e == nil || e.fresh == 0 {
		return nil
	}
	step := func(purpose, sql string) {
		if sql != "" {
			statements = append(statements, engine.Statement{Purpose: purpose, SQL: sql})
		}
	}
	var columns []engine.Column
	var values []string
	for _, c := range e.Columns {
		columns, values = append(columns, engine.Column{Name: c.StoredName, Type: c.Type}), append(values, cast(e, "e."+c.Alias, c.Type))
		if logged, found := e.loggedAs(c); e.logged != nil && !found {
			step("add a column to the event log", "alter table "+e.Log+" add column "+c.StoredName+" "+e.TypeName(c.Type))
		} else if found && e.TypeName(logged.Type) != e.TypeName(c.Type) {
			step("widen a column of the event log", e.ChangeType(e.Log, c.StoredName, c.Type))
		}
	}
	columns = append(columns, logColumns(e.clock)...)
	rows := render("fresh events", map[string]any{"E": e, "Values": values, "Run": r.table.lastRun + 1})
	if e.logged != nil {
		return append(statements, engine.Statement{
			Purpose: "log the events", Rows: e.fresh,
			SQL: "insert into " + e.Log + " (" + strings.Join(engine.Names(columns), ", ") + ")\n" + rows,
		})
	}
	step("create the event log", e.CreateTable(e.Log, columns, rows))
	var key []string
	for _, part := range e.Keys {
		key = append(key, part.Indexed)
	}
	for _, index := range []engine.Index{{Parts: key}, {Parts: []string{reachColumn}}, {Parts: []string{runColumn}, Where: OperationColumn + " = '" + Truncate + "'"}} {
		index.Name, index.Table = e.Quote("asof_events_"+checksum(index)+"_"+checksum(e.Log, r.now)), e.Log
		step("index the event log", e.CreateIndex(index))
	}
	return statements
}
