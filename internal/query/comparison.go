package query

import (
	"context"
	"database/sql"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// Comparison is a Diff that may be narrowed. None of its texts is read as SQL.
type Comparison struct {
	From, To history.Moment
	// Only is added, changed, deleted, or empty for all.
	Only string
	// Column leaves the keys in which this one changed.
	Column string
}

// Differences is a page of a comparison. Its counts are of the whole Diff.
type Differences struct {
	Columns []engine.Column
	Changes []Change

	Added, Changed, Deleted int64
	// ByColumn counts the changed keys for each of Columns.
	ByColumn []int64
}

// Change is a key that differs. The side on which it does not exist is all NULL.
type Change struct {
	Kind          string
	Key           []string
	Before, After []sql.NullString
}

// Compare returns a page of a comparison.
func (h *History) Compare(ctx context.Context, comparison Comparison, page Page) (d Differences, err error) {
	b, err := h.comparing(ctx, comparison)
	if err != nil {
		return d, err
	}
	if d, err = h.countDifferences(ctx, b); err != nil || d.Added+d.Changed+d.Deleted == 0 {
		return d, h.failure(err)
	}
	b.Page = page
	var rows []Row
	err = h.streamDifferences(ctx, b, h.into(&rows))
	for _, row := range rows {
		change := Change{Kind: row.Cells[0].String, Key: row.Key}
		for i := range d.Columns {
			change.Before, change.After = append(change.Before, row.Cells[1+2*i]), append(change.After, row.Cells[2+2*i])
		}
		d.Changes = append(d.Changes, change)
	}
	return d, err
}

// countDifferences takes a wide table's columns in several turns, since each count needs both sides of its own.
func (h *History) countDifferences(ctx context.Context, b statement) (Differences, error) {
	d := Differences{Columns: b.Columns, ByColumn: make([]int64, len(b.Columns))}
	for first := 0; first < len(b.Columns); first += mostColumnsSideBySide {
		turn := struct {
			Sides   statement
			Counted []int
		}{Sides: b}
		counts := []any{&d.Added, &d.Changed, &d.Deleted}
		for i := first; i < min(first+mostColumnsSideBySide, len(b.Columns)); i++ {
			turn.Counted, counts = append(turn.Counted, i), append(counts, &d.ByColumn[i])
		}
		if err := engine.Scan(ctx, h.session, render("count differences", turn), counts...); err != nil {
			return d, err
		}
	}
	return d, nil
}

// StreamComparison delivers all of a comparison: the kind of change, the key's columns, and each other column before and after.
func (h *History) StreamComparison(ctx context.Context, comparison Comparison, out engine.Sink) error {
	b, err := h.comparing(ctx, comparison)
	if err != nil {
		return err
	}
	paired := &pairedColumns{out: out, columns: b.Columns}
	for _, column := range b.Columns {
		paired.isKey = append(paired.isKey, h.IsKey(column.Name))
	}
	return h.streamDifferences(ctx, b, paired)
}

func (h *History) comparing(ctx context.Context, c Comparison) (b statement, err error) {
	if b, err = h.sides(ctx, c.From, c.To); err != nil {
		return b, err
	}
	if c.Only != "" {
		condition, isKind := map[string]string{"added": "a.present is null", "changed": "a.present and b.present", "deleted": "b.present is null"}[c.Only]
		if !isKind {
			return b, wrongCallf("%q is no kind of change; choose added, changed or deleted", c.Only)
		}
		b.Filters = append(b.Filters, condition)
	}
	if c.Column != "" {
		i, err := indexOfColumn(b.Columns, c.Column)
		if err != nil {
			return b, err
		}
		b.Filters = append(b.Filters, render("column changed", i))
	}
	return b, nil
}

// sides selects the versions of each time, with the columns that either had.
func (h *History) sides(ctx context.Context, from, to history.Moment) (statement, error) {
	if len(h.keys) == 0 {
		return statement{}, ErrNoKey
	}
	if h.isForeign {
		if err := h.refuseOverlaps(ctx); err != nil {
			return statement{}, err
		}
	}
	first, second := h.Resolve(from), h.Resolve(to)
	columns, err := h.columnsAt(ctx, first, second)
	return h.statement(columns, h.validity.At(first), h.validity.At(second)), err
}

// pairedColumns names the two sides of a difference, and gives the key once.
type pairedColumns struct {
	out     engine.Sink
	columns []engine.Column
	isKey   []bool
}

func (p *pairedColumns) Columns([]engine.Column) error {
	named := []engine.Column{report.TextColumn(ownName("change", p.columns))}
	for i, c := range p.columns {
		if p.isKey[i] {
			named = append(named, c)
		} else {
			named = append(named, engine.Column{Name: c.Name + " before", Type: c.Type}, engine.Column{Name: c.Name + " after", Type: c.Type})
		}
	}
	return p.out.Columns(named)
}

func (p *pairedColumns) Row(row cells) error {
	shown := cells{row[0]}
	for i, isKey := range p.isKey {
		switch before, after := row[1+2*i], row[2+2*i]; {
		case !isKey:
			shown = append(shown, before, after)
		case after.Valid:
			shown = append(shown, after)
		default:
			shown = append(shown, before)
		}
	}
	return p.out.Row(shown)
}
