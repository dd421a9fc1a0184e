package sqltree

import (
	"slices"
	"strings"
)

// reach is how many tokens an expression may have before its first offset or after its last, brackets apart.
const reach = 12

// Span finds an expression's text: the shortest around its offsets that parses to the same tree.
func (s *Statement) Span(e *Expr) Span {
	first, last := e.extent()
	if first == 0 {
		return Span{}
	}
	from, to := s.tokenAt(first), s.tokenAt(last)
	for start := from; start >= max(0, from-reach) && to < len(s.tokens); start-- {
		var found Span
		for _, end := range s.possibleEnds(start, to) {
			if s.spells(s.span(start, end), e) {
				found = s.span(start, end) // a type may go on, as decimal(9, 2) does
			} else if found.Found() {
				break
			}
		}
		if found.Found() {
			return found
		}
	}
	return Span{}
}

// possibleEnds lists the tokens from least on with which all brackets since start are closed.
func (s *Statement) possibleEnds(start, least int) (ends []int) {
	depth := s.tokens[start].depth
	for i := start; i < len(s.tokens) && s.tokens[i].depth >= depth && len(ends) < reach; i++ {
		if i >= least && s.tokens[i].depth == depth && !s.is(i, "(", "[", "{") {
			ends = append(ends, i)
		}
	}
	return ends
}

func (s *Statement) spells(span Span, e *Expr) bool {
	var windows []string
	for i := s.tokenAt(span.Start); i < s.tokenAt(span.End)-1; i++ {
		if window := s.Text(s.tokens[i+1].Span) + " as ()"; s.is(i, "over") && !s.is(i+1, "(") && !slices.Contains(windows, window) {
			windows = append(windows, window)
		}
	}
	sql := "select (" + s.Text(span) + ")"
	if windows != nil {
		sql += " window " + strings.Join(windows, ", ")
	}
	query, err := s.parser.tree(sql)
	return err == nil && len(query.Items) == 1 && query.Items[0].Same(e)
}

// Source returns an expression's text, or nothing if it is not found.
func (s *Statement) Source(e *Expr) string { return s.Text(s.Span(e)) }

// Operator returns the sign of a comparison that is written with one.
func (s *Statement) Operator(e *Expr) Span {
	isSign := func(i int) bool { return s.is(i, "<", "<=", ">", ">=", "=") }
	i := s.tokenAt(int(e.At))
	if s.is(i, "not") && e.Right != nil { // the parser has turned the comparison round, and put it in the place of the not
		for i = s.tokenAt(e.Right.Start()); i > 0 && !isSign(i); {
			i--
		}
	}
	if isSign(i) {
		return s.span(i, i)
	}
	return Span{}
}

// OuterWords returns the left or right of a join, with its outer.
func (s *Statement) OuterWords(join *Table) Span {
	for i := s.tokenAt(int(join.At)); join.At > 0 && s.is(i, "asof", "natural", "left", "right"); i++ {
		if s.is(i, "left", "right") {
			return s.span(i, s.next(i, func(i int) bool { return s.is(i, "join") })-1)
		}
	}
	return Span{}
}

// WindowOrder returns the order by within a window function's own definition.
func (s *Statement) WindowOrder(e *Expr) Span {
	over := s.next(s.tokenAt(int(e.At)), func(i int) bool { return s.is(i, "over") })
	if !s.is(over+1, "(") {
		return Span{}
	}
	order := over + 2
	if !s.is(order, "order") {
		order = s.next(order, func(i int) bool { return s.is(i, "order") })
	}
	return s.span(order, s.closing(over+1)-1)
}

// opening returns the index of a select's first word, or -1.
func (s *Statement) opening(q *Query) int {
	anchor := 0
	for item := range q.From.Items() {
		anchor = int(item.At)
		break
	}
	if len(q.Items) > 0 && q.Items[0].Start() > 0 {
		anchor = q.Items[0].Start()
	}
	i := s.tokenAt(anchor) - 1
	for i >= 0 && !s.is(i, "select", "from") {
		i--
	}
	return i
}

// Distinct returns a select's distinct, or its distinct on (...).
func (s *Statement) Distinct(q *Query) Span {
	switch i := s.opening(q); {
	case !s.is(i+1, "distinct"):
		return Span{}
	case s.is(i+2, "on"):
		return s.span(i+1, s.closing(i+3))
	default:
		return s.span(i+1, i+1)
	}
}

func (s *Statement) startsClause(i int) bool {
	return s.is(i, "select", "where", "having", "window", "qualify", "limit", "offset", "fetch", "union", "except", "intersect", ";") ||
		s.is(i, "from") && !s.is(i-1, "distinct") || s.is(i, "group", "order") && s.is(i+1, "by")
}

// Clause returns a select's clause with its keyword, such as from, where or group.
func (s *Statement) Clause(q *Query, keyword string) Span {
	i := s.opening(q)
	for i >= 0 && i < len(s.tokens) && s.startsClause(i) && !s.is(i, "union", "except", "intersect") {
		end := s.next(i, s.startsClause)
		if s.is(i, keyword) {
			return s.span(i, end-1)
		}
		i = end
	}
	return Span{}
}

// FromItem is the text of one item of a from clause.
type FromItem struct {
	// Source is the table or subquery with its alias. Whole also has the words that join it, and its condition.
	Source, Whole Span
}

// FromItems cuts a select's from clause into its items. A join in brackets counts as one.
func (s *Statement) FromItems(q *Query) (items []FromItem) {
	clause := s.Clause(q, "from")
	if !clause.Found() {
		return nil
	}
	joins := func(i int) bool {
		return s.is(i, ",", "join", "inner", "outer", "full", "cross", "natural", "asof", "semi", "anti", "positional") ||
			s.is(i, "left", "right") && !s.is(i+1, "(")
	}
	for start, end := s.tokenAt(clause.Start)+1, s.tokenAt(clause.End); start < end; {
		source := start
		for joins(source) {
			source++
		}
		after := min(end, s.next(source, joins))
		condition := min(after, s.next(source, func(i int) bool { return s.is(i, "on", "using") }))
		items, start = append(items, FromItem{s.span(source, condition-1), s.span(start, after-1)}), after
	}
	return items
}

// FirstUnited returns the select before the statement's first union, or nothing if it has none.
func (s *Statement) FirstUnited() Span {
	if i := s.next(0, func(i int) bool { return s.is(i, "union", "except", "intersect") }); s.is(i, "union") {
		return s.span(0, i-1)
	}
	return Span{}
}

// Bracketed returns what stands within the first brackets of a span.
func (s *Statement) Bracketed(span Span) Span {
	for i := s.tokenAt(span.Start); i < s.tokenAt(span.End); i++ {
		if s.is(i, "(") {
			return s.span(i+1, s.closing(i)-1)
		}
	}
	return Span{}
}

// With is one with clause.
type With struct {
	// Scope is the query that the clause begins, and Opening its with or with recursive.
	Scope, Opening Span
	CTEs           []CTE
}

// CTE is one definition of a with clause. Whole reaches from its name to its closing bracket.
type CTE struct{ Name, Body, Whole Span }

// Withs lists the with clauses at any depth, in the order of the text.
func (s *Statement) Withs() (all []With) {
	for i := range s.tokens {
		if !s.is(i, "with") || i > 0 && !s.is(i-1, "(") {
			continue
		}
		last := i
		if s.is(i+1, "recursive") {
			last++
		}
		with := With{Scope: s.span(i, s.next(i, func(i int) bool { return s.is(i, ";") })-1), Opening: s.span(i, last)}
		for name := last + 1; name < len(s.tokens); {
			open := s.next(name, func(i int) bool { return s.is(i, "(") && s.is(i-1, "as", "materialized") })
			if !s.is(open, "(") {
				break
			}
			end := s.closing(open)
			with.CTEs = append(with.CTEs, CTE{s.span(name, name), s.span(open+1, end-1), s.span(name, end)})
			if name = end + 2; !s.is(end+1, ",") {
				break
			}
		}
		all = append(all, with)
	}
	return all
}
