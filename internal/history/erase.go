package history

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/suggest"
)

// Erasing names what to erase.
type Erasing struct {
	Table engine.Relation
	// Settings say what the table's key and meta columns are.
	Settings Settings
	// Key has a value for each part. NULL stands for a missing one among several.
	Key []string
	// Columns, if any, become NULL, and the rest of the key's rows stays.
	Columns []string
	DryRun  bool
}

// Erasure tells what an erasure did, or would do.
type Erasure struct {
	Effect
	// Places has each table that held something of the key.
	Places []ErasedRows
	// Columns includes those that are derived from the ones that were named.
	Columns []string
}

// ErasedRows counts the rows of a table that go, or that lose values.
type ErasedRows struct {
	Table string
	Rows  int64
}

// Erase removes a key for good from a history and from all that stands beside it. Later runs leave it out.
func Erase(ctx context.Context, session engine.Session, how Erasing) (*Erasure, error) {
	e := &erasing{how: how}
	err := mend(ctx, session, Run{Table: how.Table, Settings: how.Settings, DryRun: how.DryRun}, func(m *mending) error {
		e.mending = m
		return steps(ctx, e.readKey, e.chooseColumns, e.searchHistory, e.searchCurrentTables, e.searchEventLog, e.searchJournal, e.searchMessages, e.write)
	})
	if err != nil {
		return nil, err
	}
	return &e.done, nil
}

type erasing struct {
	*mending
	how Erasing
	// text is the key's keyText, and isKey holds for its rows in the history.
	text, isKey string
	record      erasure
	// values are all that is erased, as text.
	values     map[string]bool
	statements []engine.Statement
	done       Erasure
}

func (e *erasing) readKey(ctx context.Context) error {
	d, s := e.session, e.Settings
	if len(e.how.Key) != len(s.Key) {
		return refuse("give one value for each part of the key (%s)", strings.Join(s.Key, ", "))
	}
	key, err := resolveKey(ctx, d, e.table.Columns, s.Key)
	if err != nil {
		return err
	}
	asked := slices.Clone(key)
	for i, value := range e.how.Key {
		var fits bool
		if value == "NULL" && len(key) > 1 {
			asked[i].SQL = cast(d, "null", key[i].Type)
		} else if asked[i].SQL, fits = key[i].Literal(ctx, d, value); !fits {
			return refuse("%s is %s, so %q is no value of it", s.Key[i], d.TypeName(key[i].Type), value)
		}
	}
	if err := engine.Scan(ctx, d, "select "+keyText(d, asked), &e.text); err != nil {
		return err
	}
	e.isKey, e.values = keyText(d, key)+" = "+d.Literal(e.text), map[string]bool{}
	if e.record = (erasure{Key: s.Key, Salt: rand.Text()}); e.table.erasures != nil {
		e.record.Salt = e.table.erasures[0].Salt
	}
	e.record.Hash = fmt.Sprintf("%x", md5.Sum([]byte(e.record.Salt+e.text)))
	return nil
}

// chooseColumns adds those that stand beside a column of Type 3 or 6, now or from before.
func (e *erasing) chooseColumns(ctx context.Context) error {
	s, t := e.Settings, e.table
	names, err := e.erasableColumns(ctx)
	if err != nil {
		return err
	}
	var chosen []string
	for _, text := range e.how.Columns {
		i := findColumn(names, text)
		if i < 0 {
			return refuse("--columns names %q, which is not among the columns that came from the source; %s", text, suggest.Hint(text, names))
		}
		others := slices.DeleteFunc(slices.Clone(t.Columns), func(c engine.Column) bool { return c.Name == names[i] })
		needed := slices.DeleteFunc(append(slices.Clone(s.Key), s.UpdatedAt), func(text string) bool { return text == "" })
		if _, err := resolveKey(ctx, e.session, others, needed); isRefusal(err) {
			return refuse("the key or updated_at needs column %q, so it can be erased only with the whole key; leave out --columns", names[i])
		} else if err != nil {
			return err
		}
		chosen = append(chosen, names[i])
	}
	if e.done.Columns = slices.Clone(chosen); chosen == nil || !t.Has(Ledger) {
		e.record.Columns = chosen
		return nil
	}
	all, err := t.settingsOfRuns(ctx, "true")
	for _, settings := range all {
		for _, name := range chosen {
			for _, beside := range settings.typeOf(name).besides(name) {
				if beside.Role != lastChange && engine.IndexOfName(e.done.Columns, beside.name) < 0 {
					e.done.Columns = append(e.done.Columns, t.spelling(beside.name))
				}
			}
		}
	}
	e.record.Columns = chosen
	return err
}

// erasableColumns includes those that an undo has taken away, whose values the journal keeps.
func (e *erasing) erasableColumns(ctx context.Context) ([]string, error) {
	names := engine.Names(e.table.DataColumns(e.Settings.Meta))
	entries, err := e.table.journalEntries(ctx)
	for _, entry := range entries {
		for _, c := range slices.Concat(entry.Columns, entry.EventColumns) {
			if entry.isData(c) && engine.IndexOfName(names, c.Name) < 0 {
				names = append(names, c.Name)
			}
		}
	}
	return names, err
}

func (e journalEntry) isData(c LedgerColumn) bool {
	return !isLogColumn(c.Name) && engine.IndexOfName(e.Meta.Names(), c.Name) < 0
}

// erases reports whether a column's values are among what goes.
func (e *erasing) erases(name string) bool {
	return e.done.Columns == nil || engine.IndexOfName(e.done.Columns, name) >= 0
}

// erased lists the quoted names of those columns.
func (e *erasing) erased(columns []engine.Column) (names []string) {
	for _, c := range columns {
		if e.erases(c.Name) {
			names = append(names, e.session.Quote(c.Name))
		}
	}
	return names
}

// search gathers the values of the rows of a table under a condition, and plans to erase them.
func (e *erasing) search(ctx context.Context, table engine.Relation, condition string, columns []string) error {
	if columns == nil && e.done.Columns != nil {
		return nil
	}
	data := map[string]any{"Table": table.SQL(e.session), "Condition": condition, "Columns": columns, "Text": e.session.TypeName(engine.TextType())}
	sink := valueSink{values: e.values}
	if err := e.session.Stream(ctx, render("values to erase", data), &sink); err != nil {
		return fmt.Errorf("cannot read %s: %w", table, err)
	}
	if sink.rows == 0 {
		return nil
	}
	template := "erase rows"
	if e.done.Columns != nil {
		template = "erase columns"
	}
	// The history comes last, since a current table may find its rows by it.
	e.statements = slices.Insert(e.statements, 0, engine.Statement{Purpose: "erase from " + table.Name, SQL: render(template, data)})
	e.done.Places = append(e.done.Places, ErasedRows{table.Name, sink.rows})
	return nil
}

func (e *erasing) searchHistory(ctx context.Context) error {
	return e.search(ctx, e.table.Relation, e.isKey, e.erased(e.table.DataColumns(e.Settings.Meta)))
}

// searchCurrentTables includes those that are no longer kept. One that lacks what the key reads has the versions' ids.
func (e *erasing) searchCurrentTables(ctx context.Context) error {
	tables, err := e.table.currentTables(ctx, "true")
	for _, current := range tables {
		condition, err := e.isKeyAmong(ctx, current.Columns)
		if isRefusal(err) {
			id := e.storedName(e.Settings.Meta.ID)
			condition = fmt.Sprintf("%s in (select %[1]s from %s where %s)", id, e.table.SQL(e.session), e.isKey)
		} else if err != nil {
			return err
		}
		if err := e.search(ctx, current.Relation, condition, e.erased(current.DataColumns(e.Settings.Meta))); err != nil {
			return err
		}
	}
	return err
}

func (e *erasing) isKeyAmong(ctx context.Context, columns []engine.Column) (string, error) {
	key, err := resolveKey(ctx, e.session, columns, e.Settings.Key)
	return keyText(e.session, key) + " = " + e.session.Literal(e.text), err
}

func (e *erasing) searchEventLog(ctx context.Context) error {
	if !e.table.Has(EventLog) {
		return nil
	}
	log := e.table.Companion(EventLog)
	logged, err := e.session.Describe(ctx, "select * from "+log.SQL(e.session))
	if err != nil {
		return fmt.Errorf("cannot read the event log: %w", err)
	}
	condition, err := e.isKeyAmong(ctx, logged)
	if err != nil {
		return err
	}
	return e.search(ctx, log, condition, e.erased(slices.DeleteFunc(logged, func(c engine.Column) bool { return isLogColumn(c.Name) })))
}

// searchJournal gives up the runs that were made under another key, since it cannot tell whose their rows are.
func (e *erasing) searchJournal(ctx context.Context) error {
	entries, err := e.table.journalEntries(ctx)
	if err != nil || entries == nil {
		return err
	}
	journal := e.table.Companion(Journal)
	stored, err := e.session.Describe(ctx, "select * from "+journal.SQL(e.session))
	if err != nil {
		return fmt.Errorf("cannot read the journal: %w", err)
	}
	var lost int64
	slots := map[string]bool{}
	for _, entry := range entries {
		if !sameKey(entry.Key, e.Settings.Key) {
			lost = entry.Run
		}
		for kind, columns := range map[imageKind][]LedgerColumn{versionImage: entry.Columns, eventImage: entry.EventColumns} {
			for _, c := range columns {
				slots[kind.slot(c)] = e.erases(c.Name) && entry.isData(c)
			}
		}
	}
	var columns []string
	for _, c := range stored {
		if slots[c.Name] {
			columns = append(columns, e.session.Quote(c.Name))
		}
	}
	if lost > 0 {
		e.result.Notes = append(e.result.Notes, fmt.Sprintf("the runs up to %d had another key, so the journal gives them up, and they can no longer be undone", lost))
		e.statements = append(e.statements, engine.Statement{Purpose: "shorten the journal", SQL: fmt.Sprintf("delete from %s where run <= %d", journal.SQL(e.session), lost)})
	}
	return e.search(ctx, journal, fmt.Sprintf("run > %d and key_text = %s", lost, e.session.Literal(e.text)), columns)
}

func (e *erasing) wasErasedBefore() bool {
	return slices.ContainsFunc(e.table.erasures, func(earlier erasure) bool { return earlier.Hash == e.record.Hash })
}

func (e *erasing) write(ctx context.Context) error {
	if e.done.Places == nil && !e.wasErasedBefore() {
		return refuse("%s has no key %s = %s", e.table.Relation, strings.Join(e.Settings.Key, ", "), strings.Join(e.how.Key, ", "))
	}
	after, message := e.found, "erased from one key: "+strings.Join(e.done.Columns, ", ")
	if e.done.Columns == nil {
		gone, err := e.table.measure(ctx, e.Settings, e.table.SQL(e.session)+" as t where "+e.isKey)
		if err != nil {
			return err
		}
		after, message = after.replacing(gone, size{}), "erased one key"
	}
	note := detail{Erasure: &e.record, AfterOthers: !e.table.wasLeftAs(e.found)}
	note.Unsettled = note.AfterOthers || e.table.left.detail.Unsettled
	e.done.Effect = e.effect(after)
	e.touch(" where " + e.isKey)
	if !e.table.Has(Ledger) { // nothing tells what such a journal is about
		e.statements = append(e.statements, e.table.dropJournal()...)
	}
	return e.run(ctx, append(e.statements, e.ledgerStatements(Erased, after, message, note)...))
}
