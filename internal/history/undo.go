package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Undoing says how far to go back. By default that is one run, or all that one archive made.
type Undoing struct {
	Table engine.Relation
	// To asks for the table as that run left it, and Before for the table as that run found it.
	To     *int64
	Before int64
	// Latest, if set, must still be the table's latest run.
	Latest int64
	DryRun bool
}

// Reversal tells what an undo did, or would do.
type Reversal struct {
	Effect
	// Latest is the run that it found last in the ledger, and Restored the one that it went back to.
	Latest, Restored       int64
	TakenBack, BroughtBack []PastRun
}

// Undo brings a table back to what it was, exactly, less what was erased. It is a run like
// any other: the journal keeps what it removes, and the next undo takes it back.
func Undo(ctx context.Context, session engine.Session, how Undoing) (*Reversal, error) {
	u := &undoing{Undoing: how}
	err := mend(ctx, session, Run{Table: how.Table, DryRun: how.DryRun}, func(m *mending) error {
		u.mending = m
		return steps(ctx, u.findPath, u.findRuns, u.stageKeys, u.stepBack, u.write)
	})
	if err != nil {
		return nil, err
	}
	return &u.reversal, nil
}

// undoing works out the former rows in scratch tables, run by run, and then writes once.
type undoing struct {
	*mending
	Undoing
	runs   pastRuns
	target int64
	path   []journalEntry
	// endsAfterOthers is set if something else wrote between the target and the run after it.
	endsAfterOthers, crossesErasure bool
	// restored has the settings of the target, and last is the run on a source that was then written last, or nil.
	restored Entry
	last     *Entry

	replacement
	// columns are those of the rows so far. The first so many have been there all along.
	columns  []engine.Column
	kept     int
	reversal Reversal
}

func (u *undoing) findRuns(ctx context.Context) (err error) {
	then := u.runs.through(u.target)
	standing, wanted := u.runs.inForce(), then.inForce()
	u.reversal = Reversal{Latest: u.table.left.Run, Restored: u.target, TakenBack: standing.without(wanted), BroughtBack: wanted.without(standing)}
	restored := u.runs[0]
	if len(then) > 0 {
		restored = then[len(then)-1]
	}
	if u.restored, err = u.table.runNumbered(ctx, restored.Run); err != nil {
		return err
	}
	for _, run := range slices.Backward(wanted) {
		if run.Kind != Repaired {
			last, err := u.table.runNumbered(ctx, run.Run)
			u.last = &last
			return err
		}
	}
	return nil
}

// stageKeys reads the versions of the keys that the runs wrote to, unless one run kept the whole table.
func (u *undoing) stageKeys(ctx context.Context) (err error) {
	t := u.table
	u.columns, u.kept = t.Columns, len(t.Columns)
	var runs []int64
	for _, e := range u.path {
		if runs = append(runs, e.Run); e.Whole || !sameKey(e.Key, u.Settings.Key) {
			u.Rows = t.SQL(u.session)
			return nil
		}
	}
	key, err := resolveKey(ctx, u.session, t.Columns, u.Settings.Key)
	if err != nil {
		return err
	}
	u.KeyText = keyText(u.session, key)
	query := render("journaled keys", map[string]any{"Journal": t.Companion(Journal).SQL(u.session), "Runs": listNumbers(runs)})
	if u.Keys, err = u.stageQuery(ctx, "undone_keys", "list the keys that the runs wrote to", query); err == nil {
		u.Rows, err = u.stageQuery(ctx, "undone_1", "read their versions", "select * from "+t.SQL(u.session)+u.selects())
	}
	return err
}

func (u *undoing) stepBack(ctx context.Context) error {
	out := u.found
	var err error
	if u.Keys != "" {
		if out, err = u.table.measure(ctx, u.Settings, u.Rows+" as t"); err != nil {
			return err
		}
	}
	for i, e := range u.path {
		former, err := u.columnsBefore(e)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(u.path[i+1:], func(earlier journalEntry) bool { return earlier.Whole }) {
			query, err := u.rowsBefore(ctx, e, former)
			if err != nil {
				return err
			}
			if u.Rows, err = u.stageQuery(ctx, fmt.Sprint("undone_", i%2), fmt.Sprint("work out the versions before run ", e.First), query); err != nil {
				return err
			}
		}
		u.columns = former
	}
	in, err := u.table.withColumns(u.columns).measure(ctx, u.restored.Settings, u.Rows+" as t")
	if err != nil {
		return err
	}
	after, first := u.found.replacing(out, in), u.path[len(u.path)-1]
	if after.Versions != first.Versions && u.table.erasedKeys() == 0 {
		return refuse("the journal gives %d versions, and run %d found %d, so something else has changed the table or the journal", after.Versions, first.First, first.Versions)
	}
	u.reversal.Effect = u.effect(after)
	return nil
}

// columnsBefore leaves alone a type that something else has changed since.
func (u *undoing) columnsBefore(e journalEntry) ([]engine.Column, error) {
	if e.Columns == nil { // the run made the table
		return u.columns, nil
	}
	isSame := func(c LedgerColumn, now engine.Column) bool { return c.Name == now.Name }
	if len(u.columns) != e.Kept+e.Added || !slices.EqualFunc(e.Columns[:e.Kept], u.columns[:e.Kept], isSame) {
		return nil, refuse("dbt or something else has changed the columns of %s since run %d, and undo does not reach across that", u.table.Relation, e.Run)
	}
	u.kept = min(u.kept, e.Kept)
	former := make([]engine.Column, len(e.Columns))
	for i, c := range e.Columns {
		if former[i] = c.parsed(u.session); i < e.Kept && !slices.Contains(e.Retyped, c.Name) {
			former[i] = u.columns[i]
		}
	}
	return former, nil
}

// rowsBefore is a query of the rows so far with one more run taken back.
func (u *undoing) rowsBefore(ctx context.Context, e journalEntry, former []engine.Column) (string, error) {
	d, now, own := u.session, u.table.withColumns(u.columns), ownPrefix(u.columns)
	data := map[string]any{"Journal": now.Companion(Journal).SQL(d), "Entry": e, "Rows": u.Rows, "Own": own}
	if e.Columns == nil {
		return "select * from " + u.nothing(), nil
	}
	var kept, images, overwritten []string
	for i, c := range former {
		name := d.Quote(c.Name)
		value := cast(d, addedValue(e.Meta, c.Name), c.Type)
		if i < e.Kept {
			value = convert(d, "t."+name, u.columns[i].Type, c.Type)
		}
		image := convert(d, d.Quote(versionImage.slot(e.Columns[i])), e.Columns[i].parsed(d).Type, c.Type)
		if slices.Contains(e.Overwritten, c.Name) {
			alias := fmt.Sprint(own, "value", i)
			overwritten, value = append(overwritten, image+" as "+alias), fmt.Sprintf("case when %sowner is null then %s else %s end", own, value, alias)
		}
		if c.Name == now.spelling(e.Meta.ValidTo) {
			validity, err := now.Validity(Settings{Meta: e.Meta})
			if err != nil {
				return "", err
			}
			data["From"] = validity.From
			value = fmt.Sprintf("case when %s = %ssince then %s else %s end", validity.To, own, cast(d, own+"end", c.Type), value)
		}
		kept, images = append(kept, value+" as "+name), append(images, image+" as "+name)
	}
	if data["Overwritten"] = overwritten; e.HasVersions {
		data["Images"] = images
	}
	if !e.Whole {
		key, err := resolveKey(ctx, d, u.columns, e.Key)
		if err != nil {
			return "", err
		}
		data["Kept"], data["KeyText"] = kept, keyText(d, key)
	}
	return render("rows before a run", data), nil
}

// nothing is an empty relation with the columns so far.
func (u *undoing) nothing() string {
	values := make([]string, len(u.columns))
	for i, c := range u.columns {
		values[i] = cast(u.session, "null", c.Type) + " as " + u.session.Quote(c.Name)
	}
	return "(select " + strings.Join(values, ", ") + ") as nothing where false"
}

// addedValue is what the rows that are already there get in a new column.
func addedValue(meta MetaColumns, column string) string {
	if strings.EqualFold(column, meta.IsDeleted) {
		return "'False'"
	}
	return "null"
}

func (u *undoing) write(ctx context.Context) error {
	j, err := u.journalFor(ctx, u.replacement)
	if err != nil {
		return err
	}
	alter, putBack, err := u.alterStatements(ctx, &j.Entry)
	if err != nil {
		return err
	}
	events, eventsErr := u.eventStatements(ctx, j)
	journal, journalErr := j.statements(ctx, u.table)
	indexes, indexErr := u.dropIndexes(ctx)
	rows, rowsErr := u.replaceStatements(ctx, u.replacement, u.columns, alter)
	current, currentErr := u.currentStatements(ctx)
	if err := errors.Join(eventsErr, journalErr, indexErr, rowsErr, currentErr); err != nil {
		return err
	}
	if u.crossesErasure {
		u.result.Notes = append(u.result.Notes, "what was erased stays erased")
	}
	r := &u.reversal
	r.Notes, u.Settings = u.result.Notes, u.restored.Settings
	note := detail{Restores: u.target, Unsettled: u.endsAfterOthers || u.restored.detail.Unsettled}
	ledger := u.ledgerStatements(Undone, size{r.VersionsAfter, r.OpenAfter}, fmt.Sprint("went back to run ", u.target), note)
	return u.run(ctx, slices.Concat(journal, indexes, rows, putBack, current, events, u.markStatements(), ledger))
}

// alterStatements give the table its former columns, and note that in the undo's own entry.
func (u *undoing) alterStatements(ctx context.Context, e *journalEntry) (alter, putBack []engine.Statement, err error) {
	d, _ := engine.Narrowing(u.session)
	history := u.table.SQL(d)
	var disturbed []string
	step := func(sql, note string, args ...any) {
		alter = append(alter, engine.Statement{Purpose: "give the table its former columns", SQL: sql})
		u.result.Notes = append(u.result.Notes, fmt.Sprintf(note, args...))
	}
	e.Kept, e.Added = u.kept, len(u.columns)-u.kept
	for i, c := range u.table.Columns {
		if i >= u.kept {
			step("alter table "+history+" drop column "+d.Quote(c.Name), "column %q goes", c.Name)
		} else if from, to := d.TypeName(c.Type), d.TypeName(u.columns[i].Type); from != to {
			e.Retyped = append(e.Retyped, c.Name)
			step(d.ChangeType(history, d.Quote(c.Name), u.columns[i].Type), "column %q goes from %s to %s", c.Name, from, to)
		} else {
			continue
		}
		disturbed = append(disturbed, c.Name)
	}
	for _, c := range u.columns[u.kept:] {
		sql := "alter table " + history + " add column " + d.Quote(c.Name) + " " + d.TypeName(c.Type)
		if value := addedValue(u.Settings.Meta, c.Name); value != "null" {
			sql = d.AddFilledColumn(history, d.Quote(c.Name), c.Type, value)
		}
		step(sql, "column %q comes back", c.Name)
	}
	if disturbed == nil {
		return alter, nil, nil
	}
	setAside, putBack, err := u.session.Dependents(ctx, u.table.Relation, disturbed)
	for i := range putBack {
		if u.kept < len(u.table.Columns) {
			putBack[i].Purpose += " without the columns that go (drop it first, and make it again afterwards)"
		}
	}
	return append(setAside, alter...), putBack, err
}

// dropIndexes makes way for the several open versions that a repair took away. The next run indexes the table again.
func (u *undoing) dropIndexes(ctx context.Context) (statements []engine.Statement, err error) {
	if !slices.ContainsFunc(u.reversal.TakenBack, func(r PastRun) bool { return r.detail.EndedOpen }) {
		return nil, nil
	}
	names, err := u.session.Indexes(ctx, u.table.Relation)
	for _, name := range names {
		if strings.HasPrefix(name, indexPrefix) {
			statements = append(statements, engine.Statement{Purpose: "drop an index that refuses the damage", SQL: "drop index " + u.table.Beside(name).SQL(u.session)})
		}
	}
	return statements, err
}

// currentStatements also drop a current table that only the undone runs kept.
func (u *undoing) currentStatements(ctx context.Context) ([]engine.Statement, error) {
	statements, err := u.refillCurrent(ctx, u.columns, u.last)
	if err != nil || len(u.reversal.TakenBack) == 0 {
		return statements, err
	}
	tables, err := u.table.currentTables(ctx, "run in ("+listNumbers(pastRuns(u.reversal.TakenBack).numbers())+")")
	for _, current := range tables {
		if u.last == nil || !strings.EqualFold(current.Name, u.last.Settings.CurrentTable) {
			statements = append(statements, engine.Statement{Purpose: "drop the current table", SQL: "drop table " + current.SQL(u.session)})
			u.result.Notes = append(u.result.Notes, "the current table "+current.Name+" goes")
		}
	}
	return statements, err
}

// markStatements keep an undone run from counting as a recorded time, and let one that is back count again.
func (u *undoing) markStatements() (statements []engine.Statement) {
	for i, runs := range []pastRuns{u.reversal.TakenBack, u.reversal.BroughtBack} {
		if len(runs) > 0 {
			statements = append(statements, engine.Statement{Purpose: "mark the runs in the ledger", SQL: render("mark runs", map[string]any{
				"Ledger": u.table.Companion(Ledger).SQL(u.session), "Runs": listNumbers(runs.numbers()), "Undone": i == 0,
			})})
		}
	}
	return statements
}

func listNumbers(numbers []int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}
