package source

import (
	"context"
	"database/sql"
	"os"

	"asof/internal/engine"
)

const (
	// In a file of this size, the first rows are surveyed first, which finds most text columns.
	largeFile  = 4 << 20
	sampleRows = 2000
)

// finding sums up the cells of one column that have one shape.
type finding struct {
	shape
	// index is the shape's position in shapes, or -1 for any other text.
	index int
	// whole and written are the most digits before and after the decimal mark, and
	// needed leaves out trailing zeros.
	whole, written, needed int
	beyondBigint           bool
	// hasClock is set if a time of day is written, and needsClock if one is not midnight.
	hasClock, needsClock bool
}

// survey finds the shapes in the given columns. Once a column without a type is
// known to hold text, its other shapes may be left out.
func (e *Extract) survey(ctx context.Context, columns []*typedColumn) error {
	if info, err := os.Stat(e.file.path); err == nil && info.Size() > largeFile {
		if err := e.surveyRows(ctx, columns, sampleRows); err != nil {
			return err
		}
		var open []*typedColumn
		for _, c := range columns {
			if c.target != nil || !c.has(func(f finding) bool { return f.index < 0 }) {
				c.findings, open = nil, append(open, c)
			}
		}
		columns = open
	}
	return e.surveyRows(ctx, columns, 0)
}

func (e *Extract) surveyRows(ctx context.Context, columns []*typedColumn, limit int) error {
	if len(columns) == 0 {
		return nil
	}
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = e.text(c.column)
	}
	query := render("survey", map[string]any{"Rows": e.rows, "Texts": texts, "Limit": limit, "Shapes": e.shapes()})
	return e.Explain(engine.Each(ctx, e.session, query, func(row *sql.Rows) error {
		var position int
		var f finding
		if err := row.Scan(&position, &f.index, &f.whole, &f.written, &f.needed, &f.beyondBigint, &f.hasClock, &f.needsClock); err != nil {
			return err
		}
		if f.index >= 0 {
			f.shape = shapes[f.index]
		}
		columns[position].findings = append(columns[position].findings, f)
		return nil
	}))
}

// sqlShape is a shape with what the templates need to read the value v by it.
type sqlShape struct {
	shape
	Index           int
	Literal, AsTime string
}

// Reading is the argument of the template "as number".
func (s sqlShape) Reading(value string) map[string]string {
	return map[string]string{"Value": value, "Mark": s.Mark()}
}

func (e *Extract) shapes() []sqlShape {
	all := make([]sqlShape, len(shapes))
	for i, s := range shapes {
		all[i] = sqlShape{shape: s, Index: i, Literal: e.session.Literal(s.Pattern)}
		if s.Formats != nil {
			all[i].AsTime = asTime("v", s.ISO, s.Formats)
		}
	}
	return all
}

func asTime(value string, iso bool, formats []string) string {
	return render("as time", map[string]any{"Value": value, "ISO": iso, "Formats": formats})
}

func asNumber(value, mark string) string {
	return render("as number", map[string]string{"Value": value, "Mark": mark})
}
