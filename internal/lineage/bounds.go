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
	denied := whole.Denied()
	for _, e := range whole.All() {
		for _, order := range e.Orderings() {
			if slices.Contains(denied, e) {
				order = order.Negated()
			}
			earlier, later := s.Value(order.Earlier), s.Value(order.Later)
			if earlier.IsValidity() && later.IsValidity() && earlier.Source == later.Source && earlier.IsGuess == later.IsGuess {
				continue
			}
			if order.IsRange { // in which NULL is no limit
				later.Nulls = Never
			}
			if in.Join != nil && in.Join.Method == "ASOF" && earlier.Source != nil && earlier.Source.Join == in.Join && earlier.Role != Start {
				earlier.Role, earlier.IsGuess = Start, true
			}
			if earlier.Role == Start {
				bounds = append(bounds, Bound{e, order.Later, order.Earlier, earlier, order.IsInclusive, in})
			}
			if later.Role == End {
				bounds = append(bounds, Bound{e, order.Earlier, order.Later, later, order.IsInclusive, in})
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
