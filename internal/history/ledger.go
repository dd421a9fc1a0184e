package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

const (
	ledgerSuffix = "__asof_ledger"
	// formatVersion is the layout of the tables that asof keeps beside a history.
	formatVersion = 1
	// longestName is the most bytes that every engine keeps of a name.
	longestName = 63
)

// The outcomes of a run. A created run begins a ledger anew, because the rows
// before it are about a table that was dropped.
const (
	created  = "created"
	recorded = "recorded"
	refused  = "refused"
)

// Entry is a recorded run, as the ledger has it.
type Entry struct {
	At       time.Time
	Zone     string
	Settings Settings
	// Columns are the source's, in its order, under their stored names.
	Columns  []LedgerColumn
	Checksum string
	// Reading is Source.Reading.
	Reading json.RawMessage
	Skipped int64
	// Versions and OpenVersions count what the run left. If the table has other
	// counts now, something else has written to it.
	Versions, OpenVersions int64
}

// LedgerColumn is a column that a run saw.
type LedgerColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// IsLedger reports whether a table's name is one that asof keeps for itself.
func IsLedger(name string) bool { return strings.HasSuffix(strings.ToLower(name), ledgerSuffix) }

// LedgerName returns the name of a history's ledger.
func LedgerName(table string) string { return sideName(table, ledgerSuffix) }

// sideName names something that asof keeps beside a table. A long name is cut, and made unique by its hash.
func sideName(table, suffix string) string {
	if len(table+suffix) > longestName {
		suffix = "_" + checksum(table) + suffix
		table = strings.ToValidUTF8(table[:longestName-len(suffix)], "")
	}
	return table + suffix
}

func (t *Table) ledger() engine.Relation { return t.Beside(LedgerName(t.Name)) }

// RunAt returns the latest recorded run at or before a time, or nil.
func (t *Table) RunAt(ctx context.Context, at time.Time) (*Entry, error) {
	if t.Last == nil || !t.Last.At.After(at) {
		return t.Last, nil
	}
	return t.latestRun(ctx, timeLiteral(t.session, at.UTC(), engine.TimestampType()))
}

func (t *Table) latestRun(ctx context.Context, notAfter string) (entry *Entry, err error) {
	if !t.hasLedger {
		return nil, nil
	}
	query := render("latest run", map[string]string{"Ledger": t.ledger().SQL(t.session), "NotAfter": notAfter})
	err = engine.Each(ctx, t.session, query, func(row *sql.Rows) error {
		entry = new(Entry)
		var format int
		var settings, columns, reading []byte
		if err := row.Scan(&format, &entry.At, &entry.Zone, &settings, &columns, &entry.Checksum, &reading,
			&entry.Skipped, &entry.Versions, &entry.OpenVersions); err != nil {
			return err
		}
		if format > formatVersion {
			return fmt.Errorf("it has format version %d, and this asof knows only %d; upgrade asof", format, formatVersion)
		}
		entry.Reading = reading
		return errors.Join(json.Unmarshal(settings, &entry.Settings), json.Unmarshal(columns, &entry.Columns))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.ledger(), err)
	}
	return entry, nil
}

// ColumnsSeen has an entry for each column that a recorded run saw. It is true if
// the source had the column at one of these times, or at first for a time before any run.
func (t *Table) ColumnsSeen(ctx context.Context, times []time.Time) (map[string]bool, error) {
	seen := map[string]bool{}
	if t.Last == nil {
		return seen, nil
	}
	var lists [][]LedgerColumn
	query := render("column lists", map[string]string{"Ledger": t.ledger().SQL(t.session)})
	texts, err := engine.Strings(ctx, t.session, query)
	if err == nil {
		err = json.Unmarshal([]byte("["+strings.Join(texts, ",")+"]"), &lists)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.ledger(), err)
	}
	for _, column := range slices.Concat(lists...) {
		seen[column.Name] = false
	}
	for _, at := range times {
		run, err := t.RunAt(ctx, at)
		if err != nil {
			return nil, err
		}
		if run == nil {
			run = &Entry{Columns: lists[0]}
		}
		for _, column := range run.Columns {
			seen[column.Name] = true
		}
	}
	return seen, nil
}

// ledgerRow is all that the ledger keeps of a run.
type ledgerRow struct {
	Entry
	outcome, message, source string
	counts                   Counts
}

func (t *Table) ledgerStatements(row ledgerRow, now time.Time) []engine.Statement {
	d := t.session
	text, number, clock := engine.TextType(), engine.BigintType(), engine.TimestampType()
	asJSON := func(value any) string {
		encoded, _ := json.Marshal(value) // plain data, which always encodes
		return d.Literal(string(encoded))
	}
	fields := []struct {
		Name  string
		Type  engine.Type
		Value any
	}{
		{"run", number, "coalesce(max(run), 0) + 1"},
		{"format_version", number, formatVersion},
		{"run_at", clock, timeLiteral(d, row.At.UTC(), clock)},
		{"written_at", clock, timeLiteral(d, now.UTC(), clock)},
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
		{"reading", text, asJSON(row.Reading)},
	}
	data := map[string]any{"Dialect": engine.Dialect(d), "Ledger": t.ledger().SQL(d), "Fields": fields}
	insert := engine.Statement{Purpose: "note the run in the ledger", SQL: render("note run", data), Rows: 1}
	if t.hasLedger {
		return []engine.Statement{insert}
	}
	return []engine.Statement{{Purpose: "create the ledger", SQL: render("create ledger", data)}, insert}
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
	row := ledgerRow{outcome: refused, message: cause.Error(), source: run.Source.Name, Entry: Entry{
		At: run.At.Resolve(zone, now), Zone: zone.String(), Settings: run.Settings, Checksum: run.Source.Checksum,
	}}
	if err := execute(ctx, session, t.ledgerStatements(row, now)); err != nil {
		return err
	}
	return restore()
}
