package sqltree

import (
	"slices"
	"strings"
)

// Ordering says that one value comes before another.
type Ordering struct {
	Earlier, Later *Expr
	// IsInclusive is set if they may be equal, and IsRange if one is a limit of PostgreSQL's range.
	IsInclusive, IsRange bool
}

// Orderings returns those that e itself asks for. It has none unless it is an inequality, a between or a test of a range.
func (e *Expr) Orderings() []Ordering {
	switch {
	case e.Type == Less || e.Type == LessOrEqual:
		return []Ordering{{Earlier: e.Left, Later: e.Right, IsInclusive: e.Type == LessOrEqual}}
	case e.Type == Greater || e.Type == GreaterOrEqual:
		return []Ordering{{Earlier: e.Right, Later: e.Left, IsInclusive: e.Type == GreaterOrEqual}}
	case e.Type == Between:
		return []Ordering{{Earlier: e.Lower, Later: e.Input, IsInclusive: true}, {Earlier: e.Input, Later: e.Upper, IsInclusive: true}}
	case e.Function == "@>" && len(e.Children) == 2:
		return e.Children[0].around(e.Children[1])
	case e.Function == "<@" && len(e.Children) == 2:
		return e.Children[1].around(e.Children[0])
	}
	return nil
}

// Negated returns what holds where the ordering does not.
func (o Ordering) Negated() Ordering {
	return Ordering{Earlier: o.Later, Later: o.Earlier, IsInclusive: !o.IsInclusive}
}

// Denied returns the inequalities within e that stand in a "not (a or b)". The parser itself turns one that stands alone in a not.
func (e *Expr) Denied() (denied []*Expr) {
	for _, part := range e.All() {
		if part.Type == Not && part.Children[0].Type == Or {
			denied = append(denied, part.Children[0].Children...)
		}
	}
	return slices.DeleteFunc(denied, func(part *Expr) bool { return len(part.Orderings()) != 1 })
}

// around places a value within e, if that is a call such as tsrange(start, end).
func (e *Expr) around(value *Expr) []Ordering {
	if !strings.HasSuffix(e.Function, "range") || len(e.Children) < 2 {
		return nil
	}
	brackets := "[)"
	if len(e.Children) > 2 {
		brackets = e.Children[2].Literal()
	}
	return []Ordering{
		{Earlier: e.Children[0], Later: value, IsInclusive: strings.HasPrefix(brackets, "["), IsRange: true},
		{Earlier: value, Later: e.Children[1], IsInclusive: strings.HasSuffix(brackets, "]"), IsRange: true},
	}
}
