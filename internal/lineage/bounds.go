package lineage

import (
	"slices"

	"asof/internal/sqltree"
)

// Bound is a comparison that holds from a version's start on, or up to its end.
type Bound struct {
	Comparison  *sqltree.Expr
	Time, Limit *sqltree.Expr
	// Value is that of Limit.
	Value
	IsInclusive bool
	// In is the condition that it is part of. Within a select's item it has no expression.
	In Condition
}

// Bounds lists the select's. An end counts only with some sign that it is used as one: a start beside it, or a join.
func (s *Select) Bounds() (bounds []Bound) {
	for _, item := range s.Items {
		bounds = append(bounds, s.boundsIn(item, Condition{})...)
	}
	for _, condition := range s.Conditions {
		bounds = append(bounds, s.boundsIn(condition.Expr, condition)...)
	}
	all := slices.Clone(bounds)
	return slices.DeleteFunc(bounds, func(b Bound) bool {
		hasStart := slices.ContainsFunc(all, func(other Bound) bool { return other.Role == Start && other.Source == b.Source })
		return !hasStart && b.In.Join == nil && b.Comparison.Type != sqltree.Between
	})
}

func (s *Select) boundsIn(whole *sqltree.Expr, in Condition) (bounds []Bound) {
	for _, e := range whole.All() {
		// Each pair is an earlier and a later time.
		var pairs [][2]*sqltree.Expr
		switch e.Type {
		case sqltree.Less, sqltree.LessOrEqual:
			pairs = append(pairs, [2]*sqltree.Expr{e.Left, e.Right})
		case sqltree.Greater, sqltree.GreaterOrEqual:
			pairs = append(pairs, [2]*sqltree.Expr{e.Right, e.Left})
		case sqltree.Between:
			pairs = append(pairs, [2]*sqltree.Expr{e.Lower, e.Input}, [2]*sqltree.Expr{e.Input, e.Upper})
		}
		for _, pair := range pairs {
			earlier, later := s.Value(pair[0]), s.Value(pair[1])
			if earlier.IsValidity() && later.IsValidity() && earlier.Source == later.Source && earlier.IsGuess == later.IsGuess {
				continue
			}
			isInclusive := e.Type != sqltree.Less && e.Type != sqltree.Greater
			if in.Join != nil && in.Join.Method == "ASOF" && earlier.Source != nil && earlier.Source.Join == in.Join && earlier.Role != Start {
				earlier.Role, earlier.IsGuess = Start, true
			}
			if earlier.Role == Start {
				bounds = append(bounds, Bound{e, pair[1], pair[0], earlier, isInclusive, in})
			}
			if later.Role == End {
				bounds = append(bounds, Bound{e, pair[0], pair[1], later, isInclusive, in})
			}
		}
	}
	return bounds
}

// PlacesFacts reports whether the bound sets another row's time against the version, as an as-of join does.
func (s *Select) PlacesFacts(b Bound) bool {
	time := s.Value(b.Time)
	return b.In.Expr != nil && b.Time.Contains((*sqltree.Expr).IsColumn) && (!time.IsValidity() || time.IsGuess)
}
