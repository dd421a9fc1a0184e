// Package lineage follows a history's columns through a project's SQL, under whatever names they take.
//
// A Reader gives each model's selects (select.go). A select knows what each of its expressions says
// of a version (column.go), and where it compares a time with a version's start or end (bounds.go).
package lineage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"asof/internal/build"
	"asof/internal/project"
	"asof/internal/project/document"
	"asof/internal/sqltree"
)

// Reading is a node's SQL, understood.
type Reading struct {
	*project.Rendering
	Statement *sqltree.Statement
	// Selects has each select after those that it reads.
	Selects []*Select
	shape   Shape
}

// Reader is not safe for concurrent use.
type Reader struct {
	ctx    context.Context
	bench  *build.Workbench
	parser *sqltree.Parser
	read   map[*project.Node]outcome
}

type outcome struct {
	reading *Reading
	err     error
}

// NewReader returns a reader that compiles nodes on a workbench.
func NewReader(ctx context.Context, bench *build.Workbench, parser *sqltree.Parser) *Reader {
	return &Reader{ctx, bench, parser, map[*project.Node]outcome{}}
}

// Node compiles and reads a node, once.
func (r *Reader) Node(n *project.Node) (*Reading, error) {
	known, isKnown := r.read[n]
	if !isKnown {
		var own *project.Rendering
		if _, own, known.err = r.bench.Compile(r.ctx, n, nil); known.err == nil {
			known.reading, known.err = r.Read(own)
		}
		r.read[n] = known
	}
	return known.reading, known.err
}

// Read reads SQL that is rendered already.
func (r *Reader) Read(own *project.Rendering) (*Reading, error) {
	statement, err := r.parser.Parse(own.SQL)
	if unreadable, ok := errors.AsType[*sqltree.Unreadable](err); ok {
		err = document.ErrorAt(own.Position(int(unreadable.At)), "%w", err)
	}
	if err != nil {
		return nil, err
	}
	w := walk{shapeOf: func(t *sqltree.Table) Shape { return r.shapeOf(own, t) }}
	shape := w.query(statement.Query, scope{ctes: map[string]Shape{}})
	shape.columns = slices.Clone(shape.columns)
	for i := range shape.columns {
		shape.columns[i].through = nil // what another model does with it changes nothing here
	}
	return &Reading{own, statement, w.selects, shape}, nil
}

// NodeOf returns the node that an item of a from clause names, or nil.
func NodeOf(own *project.Rendering, t *sqltree.Table) (named *project.Node) {
	longest := 0
	for text, n := range own.Reads {
		if t.At > 0 && len(text) > longest && strings.HasPrefix(own.SQL[t.At:], text) {
			named, longest = n, len(text)
		}
	}
	return named
}

func (r *Reader) shapeOf(own *project.Rendering, t *sqltree.Table) Shape {
	switch n := NodeOf(own, t); {
	case n == nil || n == own.Node:
	case n.Kind == project.Snapshot:
		return snapshotShape(n)
	case n.Kind == project.Model:
		if reading, err := r.Node(n); err == nil {
			return reading.shape
		}
	}
	return Shape{isOpen: true}
}

func snapshotShape(n *project.Node) Shape {
	settings, _ := n.HistorySettings() // a faulty snapshot still names its columns
	end := Value{Role: End, Nulls: WhenOpen}
	if settings.OpenEnd != "" {
		end.Nulls = Never
	}
	return Shape{IsHistory: true, isOpen: true, columns: []namedValue{
		{settings.Meta.ValidFrom, Value{Role: Start}}, {settings.Meta.ValidTo, end},
		{settings.Meta.ID, Value{Role: Version}}, {settings.Meta.UpdatedAt, Value{Role: Version}}, {settings.UpdatedAt, Value{Role: Version}},
	}}
}
