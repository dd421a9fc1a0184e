package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// size counts a table's versions, and the open ones among those that have a key.
type size struct{ Versions, Open int64 }

func (s size) replacing(out, in size) size {
	return size{s.Versions - out.Versions + in.Versions, s.Open - out.Open + in.Open}
}

// Effect is what an undo, a repair or an erasure does to a table, or would do.
type Effect struct {
	// Run is its number in the ledger.
	Run                           int64
	VersionsBefore, VersionsAfter int64
	OpenBefore, OpenAfter         int64
	Notes                         []string
}

// mending is a run that reads no source: an undo, a repair or an erasure.
type mending struct {
	*recorder
	// found counts the table as it is.
	found size
}

// mend has work read and write a table in one transaction, on the table's clock. A dry run writes only scratch tables.
func mend(ctx context.Context, session engine.Session, run Run, work func(*mending) error) error {
	m := &mending{recorder: &recorder{Run: run, session: session}}
	return m.inTransaction(ctx, session.TuneForLargeJoins, m.open,
		func(context.Context) error { return work(m) },
		func(ctx context.Context) error { return execute(ctx, session, m.dropScratch()) })
}

// open takes the settings of the ledger's last row, unless the run has some.
func (m *mending) open(ctx context.Context) (err error) {
	if IsCompanion(m.Table.Name) {
		return refuse("%s stands beside a history; name the history itself", m.Table)
	}
	if m.table, err = Open(ctx, m.session, m.Table); err != nil {
		return err
	}
	if !m.table.Exists() {
		return refuse("there is no table %s", m.Table)
	}
	if left := m.table.left; left != nil && m.Settings.Key == nil {
		m.Settings, m.Zone = left.Settings, left.Zone
	} else if left != nil && m.Settings.Strategy == "" { // a table that other SQL keeps must be counted as it was before
		m.Settings.OpenEnd = cmp.Or(m.Settings.OpenEnd, left.Settings.OpenEnd)
	}
	if m.Settings.Key == nil {
		return refuse("asof has made no run on %s", m.Table)
	}
	if err := m.readClock(ctx); err != nil {
		return err
	}
	m.found, err = m.table.measure(ctx, m.Settings, m.table.SQL(m.session)+" as t")
	return err
}

// measure counts the rows that from calls t, which have the table's columns.
func (t *Table) measure(ctx context.Context, s Settings, from string) (counted size, err error) {
	validity, err := t.Validity(s)
	if err != nil {
		return counted, err
	}
	key, err := resolveKey(ctx, t.session, t.Columns, s.Key)
	if err != nil {
		return counted, err
	}
	query := render("measure", map[string]any{"IsOpen": validity.IsOpen, "Key": key, "From": from})
	if err := engine.Scan(ctx, t.session, query, &counted.Versions, &counted.Open); err != nil {
		return counted, fmt.Errorf("cannot read %s: %w", t.Relation, err)
	}
	return counted, nil
}

// withColumns is the table as it would be with other columns.
func (t *Table) withColumns(columns []engine.Column) *Table {
	other := *t
	other.Columns = columns
	return &other
}

// stageQuery fills a scratch table.
func (m *mending) stageQuery(ctx context.Context, name, purpose, query string) (string, error) {
	table, createAs := m.session.Scratch(m.Table, name)
	return table, m.fill(ctx, table, engine.Statement{Purpose: purpose, SQL: createAs + "\n" + query})
}

func (m *mending) effect(after size) Effect {
	return Effect{m.table.lastRun + 1, m.found.Versions, after.Versions, m.found.Open, after.Open, m.result.Notes}
}

// ledgerStatements note a mend, which is no recorded time.
func (m *mending) ledgerStatements(kind Kind, after size, message string, detail detail) []engine.Statement {
	return m.table.ledgerStatements(m.now, ledgerRow{message: message, Entry: Entry{
		Kind: kind, At: m.now, Zone: m.result.At.Location().String(), Settings: m.Settings,
		Versions: after.Versions, OpenVersions: after.Open, outcome: done, detail: detail,
	}})
}

// replacement puts the rows of a scratch table in the place of some keys' versions.
type replacement struct {
	// Keys is a scratch table with their key_text, or empty for all rows.
	Keys, KeyText string
	Rows          string
}

// selects is the clause that finds the rows to replace.
func (x replacement) selects() string {
	if x.Keys == "" {
		return ""
	}
	return " where " + x.KeyText + " in (select key_text from " + x.Keys + ")"
}

// journalFor keeps the rows that are to be replaced.
func (m *mending) journalFor(ctx context.Context, x replacement) (*journaling, error) {
	validity, err := m.table.Validity(m.Settings)
	if err != nil {
		return nil, err
	}
	j := m.table.newJournaling(m.Settings, validity.Clock, m.found)
	if x.Keys == "" {
		return j, j.keepWholeTable(ctx, m.table)
	}
	j.Keys = "select key_text, null as since, null as former_end from " + x.Keys
	j.keepVersions(x.KeyText, m.table.SQL(m.session)+" as t"+x.selects())
	return j, nil
}

// replaceStatements alter the table on the way, so that it comes to have these columns.
func (m *mending) replaceStatements(ctx context.Context, x replacement, columns []engine.Column, alter []engine.Statement) ([]engine.Statement, error) {
	history := m.table.SQL(m.session)
	if others, err := engine.Cascades(ctx, m.session, m.table.Relation); err != nil || others != nil {
		return nil, errors.Join(err, refuse("rows of %s have to be deleted and put back, and the foreign key of %s would pass that delete on; "+
			"drop that key for the time being", m.table.Relation, strings.Join(others, ", ")))
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = m.session.Quote(c.Name)
	}
	listed := strings.Join(names, ", ")
	if x.Keys != "" {
		m.touch(x.selects())
	}
	out := []engine.Statement{{Purpose: "take out the versions that change", SQL: "delete from " + history + x.selects()}}
	in := []engine.Statement{{Purpose: "put in the versions as they now are", SQL: fmt.Sprintf("insert into %s (%s)%s\nselect %[2]s from %[4]s", history, listed, engine.AsGiven(m.session), x.Rows)}}
	if _, altersFirst := engine.Narrowing(m.session); altersFirst {
		return slices.Concat(alter, out, in), nil
	}
	return slices.Concat(out, alter, in), nil
}

// touch tells the engine that the run changes only the versions that a where clause selects.
func (m *mending) touch(where string) {
	m.touched = "select " + m.storedName(m.Settings.Meta.ID) + " from " + m.table.SQL(m.session) + where
}

// refillCurrent makes the current table anew from a history that has these columns, as a run with these settings would.
func (m *mending) refillCurrent(ctx context.Context, columns []engine.Column, last *Entry) ([]engine.Statement, error) {
	if last == nil || last.Settings.CurrentTable == "" {
		return nil, nil
	}
	s, t := last.Settings, m.table.withColumns(columns)
	t.Last = &Entry{Settings: s, Versions: -1} // no table has that count, so all keys are written
	validity, err := t.Validity(s)
	if err != nil {
		return nil, err
	}
	key, err := resolveKey(ctx, m.session, columns, s.Key)
	if err != nil {
		return nil, err
	}
	d, altersFirst := engine.Narrowing(m.session)
	p := &plan{Dialect: d, History: t.SQL(d), clock: validity.Clock, RunTime: timeLiteral(d, m.result.At, validity.Clock)}
	if _, p.HasMarkers = t.Column(s.Meta.IsDeleted); s.OpenEnd != "" {
		p.OpenEnd = cast(d, enclose(s.OpenEnd), p.clock)
	}
	for _, part := range key {
		p.Keys = append(p.Keys, value{Indexed: part.SQL})
	}
	for _, seen := range last.Columns {
		if stored, found := t.Column(seen.Name); found {
			p.Columns = append(p.Columns, column{stored: stored, Type: stored.Type})
		}
	}
	r := &recorder{Run: Run{Table: m.Table, Settings: s}, session: m.session, table: t, plan: p}
	if err := r.checkOpenEnd(ctx); err != nil {
		return nil, err
	}
	statements, err := r.currentStatements(ctx)
	if altering := len(statements) - 2; altering > 0 && !altersFirst { // the last two empty and fill it
		statements = slices.Concat(statements[altering:altering+1], statements[:altering], statements[altering+1:])
	}
	return statements, err
}

// currentTables opens those that runs have kept and that still stand. The condition selects the runs.
func (t *Table) currentTables(ctx context.Context, condition string) (tables []*Table, err error) {
	if !t.Has(Ledger) {
		return nil, nil
	}
	all, err := t.settingsOfRuns(ctx, condition)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		if s.CurrentTable == "" || slices.ContainsFunc(tables, func(known *Table) bool { return strings.EqualFold(known.Name, s.CurrentTable) }) {
			continue
		}
		current, err := Open(ctx, t.session, t.Beside(s.CurrentTable))
		if err != nil && !isRefusal(err) {
			return nil, err
		}
		if err == nil && current.isLaidOutAsCurrent(s.Meta) {
			tables = append(tables, current)
		}
	}
	return tables, nil
}
