package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"asof/internal/engine"
)

// formatVersion is the layout of the tables that asof keeps beside a history.
const formatVersion = 1

// Kind says what a run took in, or did.
type Kind string

// The kinds of run.
const (
	Extract Kind = "extract"
	// These read no source, and are no recorded times.
	Undone   Kind = "undo"
	Repaired Kind = "repair"
	Erased   Kind = "erase"
)

// The outcomes of a run. A created run begins a ledger anew, because the rows
// before it are about a table that was dropped.
const (
	created  = "created"
	recorded = "recorded"
	refused  = "refused"
	// done is that of an undo, a repair and an erasure. "mark runs" in sql/undo.sql has those of an undone run.
	done             = "done"
	createdAndUndone = "created, undone"
)

// Entry is a recorded run, as the ledger has it.
type Entry struct {
	// Run is the number in the ledger.
	Run      int64
	Kind     Kind
	At       time.Time
	Zone     string
	Settings Settings
	// Columns are the source's, in its order, under their stored names.
	Columns  []LedgerColumn
	Checksum string
	// Reading is Source.Reading.
	Reading json.RawMessage
	// Rows is the number of keys that the extract had.
	Rows, Skipped int64
	// Versions and OpenVersions count what the run left. If the table has other
	// counts now, something else has written to it.
	Versions, OpenVersions int64

	outcome string
	detail  detail
}

// detail is what the ledger keeps of only some runs.
type detail struct {
	// Partial is set if an extract had only some keys. "run times" in sql/ledger.sql looks for it.
	Partial bool `json:"partial,omitempty"`
	// Digest tells the rows of an archive's extract, as a checksum does a file.
	Digest string `json:"digest,omitempty"`
	// Restores is the run that an undo went back to.
	Restores int64    `json:"restores,omitempty"`
	Erasure  *erasure `json:"erasure,omitempty"`
	// AfterOthers is set if an erasure found the table otherwise than the run before had left it.
	AfterOthers bool `json:"after_others,omitempty"`
	// Unsettled is set if the table is not as a run on a source left it, so that the next must check all keys.
	Unsettled bool `json:"unsettled,omitempty"`
	// EndedOpen is set if a repair left some key with fewer open versions.
	EndedOpen bool `json:"ended_open,omitempty"`
}

// LedgerColumn is a column that a run saw.
type LedgerColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// ledgerRow is all that the ledger keeps of a run.
type ledgerRow struct {
	Entry
	message, source string
	eventOrder      string
	counts          Counts
}

// ledgerField is a column of the ledger, and its value in one row.
type ledgerField struct {
	Name  string
	Type  engine.Type
	Value any
}

func (t *Table) ledgerStatements(now time.Time, rows ...ledgerRow) []engine.Statement {
	fields := make([][]ledgerField, len(rows))
	for i, row := range rows {
		fields[i] = t.ledgerFields(row, i+1, now)
	}
	data := map[string]any{"Dialect": engine.Dialect(t.session), "Ledger": t.Companion(Ledger).SQL(t.session), "Fields": fields[0], "Rows": fields}
	insert := engine.Statement{Purpose: "note the run in the ledger", SQL: render("note run", data), Rows: int64(len(rows))}
	if t.Has(Ledger) {
		return []engine.Statement{insert}
	}
	create := []string{render("create ledger", data)}
	for _, index := range ledgerIndexes() {
		index.Name, index.Table = t.session.Quote("asof_ledger_"+checksum(index)+"_"+checksum(t.Relation, now)), data["Ledger"].(string)
		if statement := t.session.CreateIndex(index); statement != "" {
			create = append(create, statement)
		}
	}
	return []engine.Statement{{Purpose: "create the ledger", SQL: strings.Join(create, ";\n")}, insert}
}

// ledgerIndexes keep a run from reading the whole ledger, which under follow gains a row a second.
func ledgerIndexes() []engine.Index {
	run := []string{"run"}
	return []engine.Index{{Parts: run}, {Parts: []string{"run_at", "run"}}, {Parts: run, Where: render("begins a table", nil)}, {Parts: run, Where: "kind = 'erase'"}}
}

// ledgerFields numbers the row from 1, to which the statement adds the ledger's highest number.
func (t *Table) ledgerFields(row ledgerRow, place int, now time.Time) []ledgerField {
	d := t.session
	text, number, clock := engine.TextType(), engine.BigintType(), engine.TimestampType()
	asJSON := func(value any) string { return jsonLiteral(d, value) }
	return []ledgerField{
		{"run", number, place},
		{"format_version", number, formatVersion},
		{"run_at", clock, timeLiteral(d, row.At.UTC(), clock)},
		{"written_at", clock, timeLiteral(d, now.UTC(), clock)},
		{"kind", text, d.Literal(string(row.Kind))},
		{"outcome", text, d.Literal(row.outcome)},
		{"message", text, d.Literal(strings.ToValidUTF8(row.message, "?"))},
		{"source", text, d.Literal(strings.ToValidUTF8(row.source, "?"))},
		{"checksum", text, d.Literal(row.Checksum)},
		{"new_keys", number, row.counts.New},
		{"changed_keys", number, row.counts.Changed},
		{"overwritten_keys", number, row.counts.Overwritten},
		{"deleted_keys", number, row.counts.Deleted},
		{"unchanged_keys", number, row.counts.Unchanged},
		{"skipped_keys", number, row.counts.Skipped},
		{"versions", number, row.Versions},
		{"open_versions", number, row.OpenVersions},
		{"time_zone", text, d.Literal(row.Zone)},
		{"source_columns", text, asJSON(row.Columns)},
		{"settings", text, asJSON(row.Settings)},
		{"event_order", text, d.Literal(row.eventOrder)},
		{"reading", text, asJSON(row.Reading)},
		{"detail", text, asJSON(row.detail)},
	}
}

func jsonLiteral(d engine.Dialect, value any) string {
	encoded, _ := json.Marshal(value) // plain data, which always encodes
	return d.Literal(string(encoded))
}

// NoteRefusal writes a run that did not happen into the ledger, where it shows
// as a hole in the history. A table that does not exist has no holes.
func (t *Table) NoteRefusal(ctx context.Context, run Run, cause error) error {
	if errors.Is(cause, context.Canceled) || run.DryRun || !t.Exists() {
		return nil
	}
	if err := t.session.Begin(ctx, t.Relation); err != nil {
		return err
	}
	err := noteRefusal(ctx, t.session, run, cause)
	if err == nil {
		return t.session.Commit(ctx)
	}
	return errors.Join(err, t.session.Rollback())
}

func noteRefusal(ctx context.Context, session engine.Session, run Run, cause error) error {
	t, err := Open(ctx, session, run.Table) // another run may have begun the ledger meanwhile
	if err != nil {
		return err
	}
	now, err := session.Now(ctx)
	if err != nil {
		return err
	}
	zone, restore, err := t.UseZone(ctx, run.Zone)
	if err != nil {
		return err
	}
	row := ledgerRow{message: cause.Error(), source: run.Source.Name, Entry: Entry{
		outcome: refused,
		Kind:    cmp.Or(run.Kind, Extract), At: run.At.Resolve(zone, now), Zone: zone.String(), Settings: run.Settings, Checksum: run.Source.Checksum,
	}}
	if err := execute(ctx, session, t.ledgerStatements(now, row)); err != nil {
		return err
	}
	return restore()
}
