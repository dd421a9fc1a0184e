package source

import (
	"context"
	"database/sql"
	"os"
	"slices"
	"strconv"
	"strings"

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
	if e.isLarge() {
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

func (e *Extract) isLarge() bool {
	size := e.size
	if info, err := os.Stat(e.file.path); err == nil {
		size = max(size, info.Size())
	}
	return size > largeFile && !e.isSample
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

// sqlShapes is the list of shapes as the templates need it, for a value v and the position of its pattern.
type sqlShapes struct {
	Patterns []string
	// These are lists of positions.
	Times, Bare, WithPoint, WithComma string
	// AsAnyTime takes day and month in whichever order gives a date.
	AsAnyTime, AsPoint, AsComma string
}

func (e *Extract) shapes() sqlShapes {
	all := sqlShapes{
		Times:     positions(func(s shape) bool { return s.formats != nil }),
		Bare:      positions(func(s shape) bool { return s.bare && s.number }),
		WithPoint: positions(func(s shape) bool { return s.number && s.mark() == point }),
		WithComma: positions(func(s shape) bool { return s.number && s.mark() == comma }),
		AsPoint:   asNumber("v", point),
		AsComma:   asNumber("v", comma),
	}
	var formats []string
	for _, s := range shapes {
		all.Patterns, formats = append(all.Patterns, e.session.Literal(s.pattern)), append(formats, s.formats...)
	}
	all.AsAnyTime = "case when pattern in (" + positions(func(s shape) bool { return s.bare }) + ") then " +
		asTime("v", true, nil) + " else " + asTime("v", false, slices.Compact(formats)) + " end"
	return all
}

func positions(test func(shape) bool) string {
	var found []string
	for i, s := range shapes {
		if test(s) {
			found = append(found, strconv.Itoa(i))
		}
	}
	return strings.Join(found, ", ")
}

// hasShape is the condition that v has the shape of one of the findings that pass a test.
func (e *Extract) hasShape(c *typedColumn, test func(finding) bool) string {
	indexes := "null"
	for _, f := range c.findings {
		if test(f) {
			indexes += ", " + strconv.Itoa(f.index)
		}
	}
	return render("v has shape", map[string]any{"Shapes": e.shapes(), "Indexes": indexes})
}

func asTime(value string, iso bool, formats []string) string {
	return render("as time", map[string]any{"Value": value, "ISO": iso, "Formats": formats})
}

func asNumber(value, mark string) string {
	return render("as number", map[string]string{"Value": value, "Mark": mark})
}
