package history

import (
	"bytes"
	"cmp"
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
	return r.run(ctx, append(statements, r.dropScratch()...))
}

func (r *recorder) dropScratch() (statements []engine.Statement) {
	for _, table := range r.scratch {
		statements = append(statements, engine.Statement{Purpose: "drop a scratch table", SQL: "drop table " + table})
	}
	return statements
}

// run adds statements to the plan, and outside a dry run executes them.
func (r *recorder) run(ctx context.Context, statements []engine.Statement) error {
	if r.result.Plan = append(r.result.Plan, statements...); r.DryRun {
		return nil
	}
	return executeTogether(ctx, r.session, engine.Write{Statements: statements, ID: r.storedName(r.Settings.Meta.ID), Touched: r.touched, GoesOn: r.goesOn})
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
	if r.plan.Exists {
		if statements, err = r.alterStatements(ctx); err != nil {
			return nil, err
		}
	}
	changes := r.changeSet()
	versions, open := r.before.versions+changes.Opened, r.before.open+changes.Opened-changes.Closed
	if b := r.rebuild; b != nil {
		statements, r.touched = append(statements, r.rebuildStatements()...), "select version_id from "+b.Stored
		versions, open = r.before.versions+b.added.versions-b.removed.versions, r.before.open+b.added.open-b.removed.open
	} else if r.plan.Exists {
		statements = append(statements, r.plan.Apply(changes)...)
	}
	current, err := r.currentStatements(ctx)
	if err != nil {
		return nil, err
	}
	journal, err := r.journalStatements(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(journal, dropIndexes, statements, r.deriveStatements(), r.putBack, createIndexes, current,
		r.table.ledgerStatements(r.now, r.ledgerRows(versions, open)...), r.logStatements(), r.forgetStatements(1)), nil
}

// ledgerRows has a row for each extract, with the counts of versions that the run leaves.
func (r *recorder) ledgerRows(versions, open int64) []ledgerRow {
	row := ledgerRow{source: r.Source.Name, counts: r.result.Counts, message: strings.Join(r.result.Notes, "\n"), Entry: Entry{
		Kind: cmp.Or(r.Kind, Extract), At: r.result.At, Zone: r.result.At.Location().String(), Settings: r.Settings,
		Checksum: r.Source.Checksum, Reading: r.Source.Reading, Versions: versions, OpenVersions: open, outcome: recorded,
		detail: detail{Partial: r.Partial, Digest: r.digest},
	}}
	if row.eventOrder = r.orderForLedger(); r.result.Created {
		row.outcome = created
	}
	for _, c := range r.plan.Columns {
		row.Columns = append(row.Columns, LedgerColumn{Name: c.stored.Name, Type: r.plan.TypeName(c.Type)})
	}
	r.result.Columns = row.Columns
	rows := []ledgerRow{row}
	for _, e := range r.following {
		row.At, row.counts, row.message, row.detail.Digest = e.at, e.counts, "", e.digest
		rows = append(rows, row)
	}
	return rows
}

// changesSettings reports that the latest run is repeated with something new to keep.
func (r *recorder) changesSettings() bool {
	last := r.table.Last
	if r.isLate() || last == nil {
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
	const fewKeys = 10 // one in so many
	if set.IsByKey = p.FindsByKey; set.IsByKey && len(p.Keys) == 1 && set.Closed*fewKeys < r.before.current {
		set.Among = p.storedKey(p.Keys[0]) + " in (select k1 from " + p.Differences + " where was_current)"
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
