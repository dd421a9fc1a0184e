package mutate

import (
	"slices"
	"strconv"
	"strings"

	"asof/internal/lineage"
	"asof/internal/sqltree"
)

// change is one way to break a statement.
type change struct {
	Break
	edits []edit
}

type edit struct {
	sqltree.Span
	text string
}

func (c change) applyTo(sql string) string {
	for _, e := range slices.Backward(c.edits) {
		sql = sql[:e.Start] + e.text + sql[e.End:]
	}
	return sql
}

// finder looks for the places to break in one select.
type finder struct {
	*lineage.Select
	statement *sqltree.Statement
	bounds    []lineage.Bound
	found     []change
}

// changes returns the ways to break a statement, in the order of the text.
func changes(reading *lineage.Reading) (all []change) {
	for _, s := range reading.Selects {
		f := &finder{Select: s, statement: reading.Statement, bounds: s.Bounds()}
		for _, source := range s.Sources {
			f.timeJoin(source)
			if source.Join != nil && (source.Join.JoinType == "LEFT" || source.Join.JoinType == "RIGHT") {
				f.add(innerJoin(strings.ToLower(source.Join.JoinType)), edit{f.statement.OuterWords(source.Join), "inner"})
			}
		}
		for _, item := range s.Items {
			f.values(item, s.Item(item, item.Alias))
		}
		for _, condition := range s.Conditions {
			f.values(condition.Expr, lineage.Value{})
			f.alternatives(condition.Expr)
		}
		f.deduplication()
		all = append(all, f.found...)
	}
	slices.SortStableFunc(all, func(a, b change) int { return a.edits[0].Start - b.edits[0].Start })
	return all
}

// add passes over a change whose text was not found.
func (f *finder) add(kind Break, edits ...edit) {
	if len(edits) > 0 && !slices.ContainsFunc(edits, func(e edit) bool { return !e.Found() }) {
		slices.SortFunc(edits, func(a, b edit) int { return a.Start - b.Start })
		f.found = append(f.found, change{kind, edits})
	}
}

func (f *finder) replace(e *sqltree.Expr, text string) edit { return edit{f.statement.Span(e), text} }

// reduce leaves just one part of an expression.
func (f *finder) reduce(kind Break, e, to *sqltree.Expr) {
	if text := f.statement.Source(to); text != "" {
		if len(to.Parts()) > 0 && e.Type != sqltree.Or {
			text = "(" + text + ")"
		}
		f.add(kind, f.replace(e, text))
	}
}

// timeJoin breaks the conditions that choose a source's version by a fact's time.
func (f *finder) timeJoin(source *lineage.Source) {
	bounds := slices.DeleteFunc(slices.Clone(f.bounds), func(b lineage.Bound) bool { return b.Source != source || !f.PlacesFacts(b) })
	bounds = append(bounds, f.computedEnds(bounds)...)
	has := func(role lineage.Role) bool {
		return slices.ContainsFunc(bounds, func(b lineage.Bound) bool { return b.Role == role })
	}
	takesLatest := source.Join != nil && source.Join.Method == "ASOF" || f.Has("LIMIT") || f.Qualify != nil
	isPeriod := has(lineage.Start) && (has(lineage.End) || takesLatest)
	if !isPeriod && slices.ContainsFunc(bounds, func(b lineage.Bound) bool { return b.IsGuess }) {
		return
	}
	var toCurrent []edit
	slices.SortStableFunc(bounds, func(a, b lineage.Bound) int { return int(b.Role - a.Role) }) // a condition with both is an end's
	for i, b := range bounds {
		if !slices.ContainsFunc(bounds[:i], func(earlier lineage.Bound) bool { return earlier.In.Expr == b.In.Expr }) {
			toCurrent = append(toCurrent, f.toCurrent(b))
		}
		switch sign := f.statement.Operator(b.Comparison); {
		case !sign.Found():
		case b.Role == lineage.End && !b.IsInclusive:
			f.add(boundary("< made <="), f.shift(sign))
		case b.IsInclusive && !has(lineage.End): // then the start alone decides where a fact on the boundary goes
			f.add(boundary(">= made >"), f.shift(sign))
		}
	}
	f.add(currentVersion(), toCurrent...)
}

// shift moves the boundary to an inequality's other side.
func (f *finder) shift(sign sqltree.Span) edit {
	if strict, isInclusive := strings.CutSuffix(f.statement.Text(sign), "="); isInclusive {
		return edit{sign, strict}
	}
	return edit{sign, f.statement.Text(sign) + "="}
}

// computedEnds finds the limits that close a join's starts but are no plain end, as when a second is taken off.
func (f *finder) computedEnds(starts []lineage.Bound) (ends []lineage.Bound) {
	if len(starts) == 0 || slices.ContainsFunc(starts, func(b lineage.Bound) bool { return b.Role == lineage.End }) {
		return nil
	}
	for _, condition := range f.Conditions {
		for _, e := range condition.All() {
			for _, order := range e.Orderings() {
				if value := f.Value(order.Later); value.Role == lineage.Version && value.Source == starts[0].Source && order.Earlier.Same(starts[0].Time) {
					value.Role = lineage.End
					ends = append(ends, lineage.Bound{Comparison: e, Time: order.Earlier, Limit: order.Later, Value: value, IsInclusive: order.IsInclusive, In: condition})
				}
			}
		}
	}
	return ends
}

func (f *finder) toCurrent(b lineage.Bound) edit {
	if b.Role == lineage.Start && b.In.Join != nil && b.In.Join.Method == "ASOF" { // which needs its inequality
		return f.replace(b.Time, "greatest("+f.statement.Source(b.Time)+", timestamp '9999-12-30')")
	}
	if b.Role == lineage.Start {
		return f.replace(b.In.Expr, "true")
	}
	limit := b.Limit.Uncast()
	if limit.Type == sqltree.Coalesce {
		limit = limit.Children[0]
	}
	items, i := f.statement.FromItems(f.Query), slices.Index(f.Sources, b.Source)
	switch end, value := f.statement.Source(limit), f.Value(limit); {
	case value.IsClock && i >= 0 && len(items) == len(f.Sources): // an end that is past by now, and the latest of all
		return f.replace(b.In.Expr, end+" = (select max("+end+") from "+f.statement.Text(items[i].Source)+")")
	case value.Nulls == lineage.WhenOpen:
		return f.replace(b.In.Expr, end+" is null")
	case value.Nulls == lineage.Never && value.Role == lineage.End:
		return f.replace(b.In.Expr, end+" > current_timestamp")
	default:
		return f.replace(b.In.Expr, "("+end+" is null or "+end+" > current_timestamp)")
	}
}

// values breaks the expressions that stretch a start or fill in an open end. named is what the select's name for e makes of it.
func (f *finder) values(e *sqltree.Expr, named lineage.Value) {
	switch value := f.Value(e); {
	case e.Type == sqltree.Cast:
		f.values(e.Child, named)
		return
	case value.Role == lineage.Start || named.Role == lineage.Start && !named.IsGuess:
		if plain := f.unstretched(e); plain != nil {
			f.reduce(noStretch(), e, plain)
			return
		}
		if e.Function == "max" && len(e.Orders) > 0 && !value.IsGuess { // it carries the latest start on to each later time
			f.add(currentVersion(), edit{f.statement.WindowOrder(e), ""})
		}
	case value.Role == lineage.End || named.Role == lineage.End && !named.IsGuess:
		f.openEnd(e, value)
	}
	for _, part := range e.Parts() {
		f.values(part, lineage.Value{})
	}
}

// unstretched returns the start that e gives to all versions but the first, if it treats that one otherwise.
func (f *finder) unstretched(e *sqltree.Expr) *sqltree.Expr {
	isStart := func(part *sqltree.Expr) bool { return part.Uncast().IsColumn() && f.Value(part).Role == lineage.Start }
	switch {
	case e.Function == "least" && len(e.Children) == 2 && isStart(e.Children[0]) != isStart(e.Children[1]):
		return e.Children[slices.IndexFunc(e.Children, isStart)]
	case e.Type != sqltree.Case || len(e.Cases) != 1 || slices.ContainsFunc(e.Branches(), (*sqltree.Expr).IsNullLiteral):
		return nil
	case f.Value(e.Cases[0].When).Role != lineage.Picks:
		return nil
	case isStart(e.Cases[0].Then) && !isStart(e.Else):
		return e.Cases[0].Then
	case e.Else.Contains((*sqltree.Expr).IsColumn):
		return e.Else
	}
	return nil
}

func (f *finder) openEnd(e *sqltree.Expr, value lineage.Value) {
	mayBeOpen := func(part *sqltree.Expr) bool {
		own := f.Value(part)
		return own.Role == lineage.End && own.Nulls != lineage.Never || value.Role != lineage.End && part.Uncast().IsColumn()
	}
	switch {
	case e.Function == "lead" && e.Default != nil && isLateTime(e.Default):
		f.add(nullEnd(), f.replace(e.Default, "null"))
	case e.Type == sqltree.Coalesce && len(e.Children) > 1 && mayBeOpen(e.Children[0]):
		if !value.IsGuess || isLateTime(e.Children[1]) {
			f.reduce(nullEnd(), e, e.Children[0])
		}
	case e.Type == sqltree.Case && value.Nulls == lineage.Never && slices.ContainsFunc(e.Branches(), isLateTime):
		if i := slices.IndexFunc(e.Branches(), mayBeOpen); i >= 0 {
			f.reduce(nullEnd(), e, e.Branches()[i])
		}
	}
}

// isLateTime takes a written date, or the clock.
func isLateTime(e *sqltree.Expr) bool {
	return e.Contains(func(part *sqltree.Expr) bool {
		text := part.Literal()
		_, noYear := strconv.Atoi(text[:min(len(text), len("9999"))])
		return len(text) >= len("9999-12-31") && noYear == nil || text == "infinity" || part.IsClock()
	})
}

// alternatives breaks the or, or the case, that lets in an open version or a fact before the first.
func (f *finder) alternatives(condition *sqltree.Expr) {
	isDenied := func(e *sqltree.Expr) bool { return slices.Contains(condition.Denied(), e) }
	for _, e := range condition.All() {
		switch {
		case slices.ContainsFunc(e.Children, isDenied): // such an or keeps out, and lets nothing in
		case e.Type == sqltree.Or && len(e.Children) == 2:
			f.alternative(e, e.Children[0], e.Children[1])
			f.alternative(e, e.Children[1], e.Children[0])
		case e.Type == sqltree.Case && len(e.Cases) == 1:
			f.alternative(e, e.Else, e.Cases[0].When)
			f.alternative(e, e.Cases[0].Then, e.Cases[0].When)
		}
	}
}

func (f *finder) alternative(e, kept, other *sqltree.Expr) {
	holds := func(e *sqltree.Expr, role lineage.Role) bool {
		return slices.ContainsFunc(f.bounds, func(b lineage.Bound) bool {
			return b.Role == role && slices.Contains(e.Conjuncts(), b.Comparison) && (role == lineage.Start || b.Nulls != lineage.Never)
		})
	}
	switch {
	case f.Value(other).Role != lineage.Picks:
	case holds(kept, lineage.End) && !holds(other, lineage.End):
		f.reduce(nullEnd(), e, kept)
	case holds(kept, lineage.Start) && !holds(other, lineage.Start) && other.Type != sqltree.IsNull:
		f.reduce(noStretch(), e, kept)
	}
}

func (f *finder) deduplication() {
	for _, condition := range f.Conditions {
		rank, limit := condition.Left, condition.Right
		keepsFirst := map[string]string{sqltree.Equal: "1", sqltree.LessOrEqual: "1", sqltree.Less: "2"}[condition.Type]
		if condition.Type == sqltree.Equal && rank.Type == sqltree.Constant {
			rank, limit = limit, rank
		}
		if keepsFirst != "" && f.Value(rank).Role == lineage.Rank && limit.Literal() == keepsFirst {
			f.add(noDeduplication(), f.replace(condition.Expr, f.statement.Source(rank)+" > 0")) // qualify needs its window
		}
	}
	if f.InExpression { // where copies mostly change nothing
		return
	}
	if f.Has("DISTINCT") {
		f.add(noDeduplication(), edit{f.statement.Distinct(f.Query), ""})
	}
	isMoreThanColumn := func(item *sqltree.Expr) bool { return !item.Uncast().IsColumn() && item.Type != sqltree.Star }
	if f.IsGrouped() && f.Having == nil && !slices.ContainsFunc(f.Items, isMoreThanColumn) {
		f.add(noDeduplication(), edit{f.statement.Clause(f.Query, "group"), ""})
	}
}
