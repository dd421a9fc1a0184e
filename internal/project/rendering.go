package project

import (
	"cmp"

	"asof/internal/jinja"
	"asof/internal/project/api"
)

// Rendering is a node's own SQL, before any ephemeral model or given rows are put in front of it.
type Rendering struct {
	Node *Node
	SQL  string
	// UnitTest is the one that it was rendered for, if any.
	UnitTest *Node
	// Reads holds the nodes that the templates named, by the SQL that stands for each.
	Reads   map[string]*Node
	origins jinja.Origins
}

// Position returns the place in the node's file that wrote the byte at an offset of the SQL.
func (r *Rendering) Position(offset int) jinja.Position {
	return cmp.Or(r.origins.At(offset), r.Node.At)
}

// renderOwn renders the node's code, and lets the runtime rewrite it.
func (s *Scope) renderOwn() (sql string, err error) {
	if s.runtime.Rewrite == nil {
		return s.renderCode()
	}
	s.rendering = &Rendering{Node: s.node, Reads: map[string]*Node{}}
	if s.unit != nil {
		s.rendering.UnitTest = s.unit.test
	}
	if s.rendering.SQL, err = s.renderCode(); err != nil {
		return "", err
	}
	return s.runtime.Rewrite(s.rendering), nil
}

// reads notes the SQL by which the node's templates know another node.
func (s *Scope) reads(n *Node, as api.Relation) api.Relation {
	if s.rendering != nil {
		s.rendering.Reads[as.String()] = n
	}
	return as
}

// codeContext is for the node's own template.
func (s *Scope) codeContext() jinja.Context {
	ctx := s.context()
	if s.rendering != nil {
		ctx.Origins = &s.rendering.origins
	}
	return ctx
}
