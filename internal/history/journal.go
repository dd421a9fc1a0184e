package history

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// DefaultUndoRuns is the journal's reach, unless the settings give another.
const DefaultUndoRuns = 30

func (s Settings) undoRuns() int64 {
	if s.UndoRuns == nil {
		return DefaultUndoRuns
	}
	return *s.UndoRuns
}

// journalEntry heads what the journal has of one run: the keys that it wrote to, each with the
// time from which it did, and the former rows of the keys that it rewrote from their start.
// Nothing in it depends on version ids, which dbt may have repeated or left NULL.
type journalEntry struct {
	// The entry covers the ledger's runs from First to Run. Call is the first that the same command made.
	Run   int64 `json:"run"`
	First int64 `json:"first"`
	Call  int64 `json:"call"`
	// Key is what the rows' key_text spells.
	Key  []string    `json:"key"`
	Meta MetaColumns `json:"meta"`
	// Whole is set if the entry has all former rows, and lists no keys.
	Whole       bool `json:"whole,omitempty"`
	HasVersions bool `json:"has_versions,omitempty"`

	// Overwritten has the columns of which the entry has one former value for each key.
	Overwritten []string `json:"overwritten,omitempty"`

	// Versions and Columns are what the run found. It kept so many of those columns, and added so many.
	Versions int64          `json:"versions"`
	Columns  []LedgerColumn `json:"columns"`
	Kept     int            `json:"kept"`
	Added    int            `json:"added,omitempty"`
	Retyped  []string       `json:"retyped,omitempty"`
	// AfterOthers is set if the table was not as the run before had left it.
	AfterOthers bool `json:"after_others,omitempty"`

	// An undo keeps the logged events of these runs.
	EventRuns    []int64        `json:"event_runs,omitempty"`
	EventColumns []LedgerColumn `json:"event_columns,omitempty"`
}

// imageKind tells a row of the history from one of the event log.
type imageKind string

const (
	versionImage imageKind = "version"
	eventImage   imageKind = "event"
)

// slot names the journal's column for a column of one name and type, so that a value
// stays in the type that it had, and no column of the journal ever changes.
func (k imageKind) slot(c LedgerColumn) string {
	const readable = 40
	return strings.ToValidUTF8(strings.ToLower(c.Name[:min(len(c.Name), readable)]), "") + "_" + checksum(k, " ", c.Name, " ", c.Type)
}

// images are rows for the journal to keep. From calls them t, under the names of Columns.
type images struct {
	Kind          imageKind
	Columns       []LedgerColumn
	KeyText, From string
}

// journaling is what one run adds to the journal. It fills sql/journal.sql.
type journaling struct {
	engine.Dialect
	Journal string
	Entry   journalEntry
	Clock   engine.Type
	// Keys is a query of key_text, since and former_end. It may be empty.
	Keys   string
	Images []images
	// Slots are the columns for former rows that a new journal gets at once.
	Slots []LedgerColumn
	// beginsAnew is set if what the journal has is about another table.
	beginsAnew bool
}

// Header is the entry as a literal.
func (j *journaling) Header() string { return jsonLiteral(j, j.Entry) }

// Text is the name of that type.
func (j *journaling) Text() string { return j.TypeName(engine.TextType()) }

// newJournaling begins the entry of the next run, which has found the table with these counts.
func (t *Table) newJournaling(s Settings, clock engine.Type, found size) *journaling {
	next := t.lastRun + 1
	return &journaling{Dialect: t.session, Journal: t.Companion(Journal).SQL(t.session), Clock: clock, beginsAnew: !t.Has(Ledger), Entry: journalEntry{
		Run: next, First: next, Call: next, Key: s.Key, Meta: s.Meta,
		Versions: found.Versions, Columns: ledgerColumns(t.session, t.Columns), Kept: len(t.Columns), AfterOthers: !t.wasLeftAs(found),
	}}
}

// reserveSlots is for an engine on which a column that is added later costs as much as the journal has rows.
func (j *journaling) reserveSlots(columns []LedgerColumn) {
	const mostReserved = 200
	for _, c := range columns[:min(len(columns), mostReserved)] {
		j.Slots = append(j.Slots, LedgerColumn{Name: versionImage.slot(c), Type: c.Type})
	}
}

// keepVersions has the journal keep the rows that from calls t.
func (j *journaling) keepVersions(keyText, from string) {
	j.Images, j.Entry.HasVersions = append(j.Images, images{versionImage, j.Entry.Columns, keyText, from}), true
}

// keepWholeTable is for a run that may change any row.
func (j *journaling) keepWholeTable(ctx context.Context, t *Table) error {
	text := cast(j, "null", engine.TextType())
	key, err := resolveKey(ctx, t.session, t.Columns, j.Entry.Key)
	if err == nil {
		text = keyText(j, key)
	} else if j.Entry.Key = nil; !isRefusal(err) { // the key reads a column that is yet to come
		return err
	}
	j.Entry.Whole = true
	j.keepVersions(text, t.SQL(j)+" as t")
	return nil
}

// statements must run before the table changes.
func (j *journaling) statements(ctx context.Context, t *Table) (statements []engine.Statement, err error) {
	step := func(purpose, sql string) {
		statements = append(statements, engine.Statement{Purpose: purpose, SQL: sql})
	}
	var stored []engine.Column
	if j.beginsAnew || !t.Has(Journal) {
		statements = t.dropJournal()
		step("create the journal", render("create journal", j))
		for _, slot := range j.Slots {
			stored = append(stored, slot.parsed(j))
		}
	} else if j.Images != nil {
		if stored, err = t.session.Describe(ctx, "select * from "+j.Journal); err != nil {
			return nil, fmt.Errorf("cannot read the journal %s: %w", t.Companion(Journal), err)
		}
	}
	var additions, inserts []string
	for _, kept := range j.Images {
		var slots, values []string
		for _, c := range kept.Columns {
			slot := kept.Kind.slot(c)
			if slots, values = append(slots, j.Quote(slot)), append(values, "t."+j.Quote(c.Name)); !slices.Contains(engine.Names(stored), slot) {
				additions = append(additions, "alter table "+j.Journal+" add column "+j.Quote(slot)+" "+c.Type)
			}
		}
		inserts = append(inserts, render("keep images", map[string]any{"J": j, "Images": kept, "Slots": slots, "Values": values}))
	}
	if additions != nil {
		step("add columns to the journal", strings.Join(additions, ";\n"))
	}
	step("note the run in the journal", render("note keys", j))
	for _, insert := range inserts {
		step("keep the former rows in the journal", insert)
	}
	return statements, nil
}

func (t *Table) dropJournal() []engine.Statement {
	if !t.Has(Journal) {
		return nil
	}
	return []engine.Statement{{Purpose: "drop the journal", SQL: "drop table " + t.Companion(Journal).SQL(t.session)}}
}

// journalEntries lists them from the earliest on.
func (t *Table) journalEntries(ctx context.Context) (entries []journalEntry, err error) {
	if !t.Has(Journal) {
		return nil, nil
	}
	headers, err := engine.Strings(ctx, t.session, render("journal entries", t.Companion(Journal).SQL(t.session)))
	if err == nil {
		err = json.Unmarshal([]byte("["+strings.Join(headers, ",")+"]"), &entries)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the journal %s: %w", t.Companion(Journal), err)
	}
	return entries, nil
}

func ledgerColumns(d engine.Dialect, columns []engine.Column) []LedgerColumn {
	listed := make([]LedgerColumn, len(columns))
	for i, c := range columns {
		listed[i] = LedgerColumn{Name: c.Name, Type: d.TypeName(c.Type)}
	}
	return listed
}

func (c LedgerColumn) parsed(d engine.Dialect) engine.Column {
	return engine.Column{Name: c.Name, Type: d.ParseType(c.Type)}
}
