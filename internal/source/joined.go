package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"asof/internal/engine"
)

// join puts the files' rows one after the other. A column that a file lacks is empty in its rows.
func (e *Extract) join(ctx context.Context, files []*File) error {
	parts, expected := make([]*Extract, len(files)), e.expected
	expected.Previous = nil
	for i, f := range files {
		part, err := f.Read(ctx, e.session, e.how, expected)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		part.addColumnsOfPath()
		if err := e.admitPart(part, parts[0]); err != nil {
			return err
		}
		for _, c := range part.columns {
			if at := slices.Index(e.Names(), c.name); at < 0 {
				expected.Stored = append(slices.Clip(expected.Stored), c.name)
				e.columns = append(e.columns, column{name: c.name, cell: fmt.Sprint("u", len(e.columns)), native: c.native, unnamed: c.unnamed})
			} else if known := e.columns[at].native; known == nil || c.native == nil || known.Name != c.native.Name {
				e.columns[at].native = nil
			}
		}
		if info, err := os.Stat(f.path); err == nil {
			e.size += info.Size()
		}
		if parts[i] = part; i == 0 || part.marksVary {
			e.usualMark, e.marksVary, e.commaSeparates = part.usualMark, part.marksVary, part.commaSeparates
		}
	}
	queries := make([]string, len(parts))
	for i, part := range parts {
		queries[i] = e.cellsOf(part)
	}
	e.rows = unionOf(queries)
	e.explain = func(*engine.Error) error {
		_, err := countRows(ctx, parts)
		return err
	}
	e.place = func(n int64) (string, error) {
		ends, err := countRows(ctx, parts)
		if err != nil {
			return "", err
		}
		return placeAmong(files, ends, n, func(i int, n int64) (string, error) { return parts[i].place(n) })
	}
	return nil
}

// admitPart refuses a file that cannot be read as more of the same. There is no first one yet for the first.
func (e *Extract) admitPart(part, first *Extract) error {
	switch {
	case first == nil:
		return nil
	case !slices.ContainsFunc(part.Names(), func(name string) bool { return slices.Contains(e.Names(), name) }):
		return fmt.Errorf("%s and %s have no column in common; move the one that does not belong", first.file.Name, part.file.Name)
	case part.usualMark != first.usualMark && e.how.Merged().Decimal == "":
		return fmt.Errorf("%s and %s are saved in ways that go with different decimal marks; give them one by one, or say --decimal", first.file.Name, part.file.Name)
	default:
		return nil
	}
}

// countRows gives the number of rows up to the end of each part. It reads each on its own, and so finds one that cannot be read.
func countRows(ctx context.Context, parts []*Extract) (ends []int64, err error) {
	var all int64
	for _, part := range parts {
		var rows int64
		if err := engine.Scan(ctx, part.session, "select count(*) from ("+part.rows+")", &rows); err != nil {
			return nil, fmt.Errorf("%s: %w", part.file.Name, part.Explain(err))
		}
		all += rows
		ends = append(ends, all)
	}
	return ends, nil
}

func (e *Extract) cellsOf(part *Extract) string {
	cells := []string{fmt.Sprint(part.file.isFullLoad(), " as is_load")}
	for _, c := range e.columns {
		cell := e.cast("null", *cmp.Or(c.native, new(engine.TextType())))
		if at := slices.Index(part.Names(), c.name); at >= 0 {
			if cell = part.columns[at].cell; c.native == nil && part.columns[at].native != nil {
				cell = part.text(part.columns[at])
			}
		}
		cells = append(cells, cell+" as "+c.cell)
	}
	return "select " + strings.Join(cells, ", ") + " from (" + part.rows + ")"
}

// unionOf nests by halves, because a chain of thousands would be too deep for the parser.
func unionOf(queries []string) string {
	if half := len(queries) / 2; half > 0 {
		return "(" + unionOf(queries[:half]) + ")\nunion all\n(" + unionOf(queries[half:]) + ")"
	}
	return queries[0]
}

// placeAmong words where the n-th row of some files stands. It takes the number of rows up to the end of each.
func placeAmong(files []*File, ends []int64, n int64, place func(file int, n int64) (string, error)) (string, error) {
	i, _ := slices.BinarySearch(ends, n)
	if i = min(i, len(files)-1); i > 0 {
		n -= ends[i-1]
	}
	within, err := place(i, n)
	return files[i].Name + ": " + within, err
}
