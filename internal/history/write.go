package history

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"asof/internal/engine"
)

func (r *recorder) write(ctx context.Context) error {
	statements, err := r.writeStatements(ctx)
	if err != nil {
		return err
	}
	for _, table := range r.scratch {
		statements = append(statements, engine.Statement{Purpose: "drop a scratch table", SQL: "drop table " + table})
	}
	r.result.Plan = append(r.result.Plan, statements...)
	if r.DryRun {
		return nil
	}
	return execute(ctx, r.session, statements)
}

func (r *recorder) writeStatements(ctx context.Context) ([]engine.Statement, error) {
	if r.result.Repeated && !r.changesSettings() {
		return nil, nil
	}
	dropIndexes, createIndexes, err := r.indexStatements(ctx)
	if err != nil {
		return nil, err
	}
	var statements []engine.Statement
	changes, outcome := r.changeSet(), created
	if r.plan.Exists {
		if statements, err = r.alterStatements(ctx); err != nil {
			return nil, err
		}
		statements, outcome = append(statements, r.plan.Apply(changes)...), recorded
	}
	current, err := r.currentStatements(ctx)
	if err != nil {
		return nil, err
	}
	entry := Entry{
		At: r.result.At, Zone: r.result.At.Location().String(), Settings: r.Settings,
		Checksum: r.Source.Checksum, Reading: r.Source.Reading,
		Versions:     r.before.versions + changes.Opened,
		OpenVersions: r.before.current + changes.Opened - changes.Closed,
	}
	for _, c := range r.plan.Columns {
		entry.Columns = append(entry.Columns, LedgerColumn{Name: c.stored.Name, Type: r.plan.TypeName(c.Type)})
	}
	r.result.Columns = entry.Columns
	row := ledgerRow{
		Entry: entry, outcome: outcome, source: r.Source.Name, counts: r.result.Counts,
		message: strings.Join(r.result.Notes, "\n"),
	}
	return slices.Concat(dropIndexes, statements, r.deriveStatements(),
		r.putBack, createIndexes, current, r.table.ledgerStatements(row, r.now)), nil
}

// changesSettings reports that the latest run is repeated with something new to keep.
func (r *recorder) changesSettings() bool {
	last := r.table.Last
	if r.repeatsEarlierRun() {
		return false
	}
	now, _ := json.Marshal([]any{r.Settings, r.Source.Reading})
	before, _ := json.Marshal([]any{last.Settings, last.Reading})
	return !bytes.Equal(now, before) || slices.ContainsFunc(r.plan.Columns, column.changesType)
}

func (r *recorder) changeSet() engine.ChangeSet {
	p, meta, counts := r.plan, r.Settings.Meta, r.result.Counts
	set := engine.ChangeSet{
		History: p.History, Changes: p.Changes(),
		Closes: p.IsChangedRow + " and c.outcome <> 'overwritten'", Closed: r.tally.closed, EndValue: "c.starts_at",
		Opens: "c.outcome in ('new', 'changed')", Opened: counts.New + counts.Changed,
	}
	if p.Deletes == NewRecord {
		set.Opens, set.Opened = "c.outcome in ('new', 'changed', 'deleted')", set.Opened+counts.Deleted
	}
	set.EndColumn = r.storedName(meta.ValidTo)
	for _, cell := range r.newVersion() {
		set.Columns, set.Values = append(set.Columns, cell.Name), append(set.Values, cell.value)
	}
	return set
}

// storedName quotes a meta column's name in the letter case that the table has.
func (r *recorder) storedName(name string) string { return r.session.Quote(r.table.spelling(name)) }

// isOpen holds for an open version once the run has altered the table. It is plain enough for an index.
func (r *recorder) isOpen(qualifier string) string {
	end := qualifier + r.storedName(r.Settings.Meta.ValidTo)
	if !r.openEnd.Valid {
		return end + " is null"
	}
	return "(" + end + " is null or " + end + " = " + r.session.Literal(r.openEnd.String) + ")"
}
