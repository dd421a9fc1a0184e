package lint

import (
	"cmp"
	"slices"
	"strings"

	"asof/internal/lineage"
	"asof/internal/sqltree"
)

// selectCheck looks at one select.
type selectCheck struct {
	*linter
	*lineage.Select
	reading *lineage.Reading
	bounds  []lineage.Bound
}

func (l *linter) checkJoins(reading *lineage.Reading, s *lineage.Select) {
	c := selectCheck{l, s, reading, slices.DeleteFunc(s.Bounds(), func(b lineage.Bound) bool { return b.IsGuess })}
	for _, bound := range c.bounds {
		if bound.Role == lineage.End {
			c.checkEnd(bound)
		}
	}
	for _, source := range s.Sources {
		c.checkInner(source)
		c.checkTimeless(source)
	}
}

func (c selectCheck) checkEnd(b lineage.Bound) {
	at, statement := c.reading.Position(cmp.Or(int(b.Comparison.At), b.Comparison.Start())), c.reading.Statement
	text := func(e *sqltree.Expr, otherwise string) string {
		return cmp.Or(strings.Join(strings.Fields(statement.Source(e)), " "), otherwise)
	}
	if b.IsInclusive {
		c.report(at, inclusiveEnd, "a version ends when the next begins, so a time on that boundary matches both; write %s < %s",
			text(b.Time, "time"), text(b.Limit, "end"))
	}
	if b.Nulls == lineage.WhenOpen && !c.handlesNull(b) {
		c.report(at, nullEnd, "%s is NULL in the current version, which so never matches; write (%s < %[1]s or %[1]s is null)",
			text(b.Limit, "end"), text(b.Time, "time"))
	}
}

// handlesNull takes any sign that the writer has thought of the open version.
func (c selectCheck) handlesNull(b lineage.Bound) bool {
	isSign := func(e *sqltree.Expr) bool {
		switch value := c.Value(e); e.Type {
		case sqltree.IsNull, sqltree.IsNotNull:
			tested := c.Value(e.Children[0])
			return tested.Role == lineage.End && tested.Source == b.Source
		case sqltree.Column:
			return value.Role == lineage.Picks && value.Source == b.Source
		case sqltree.Coalesce, "COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM":
			return slices.Contains(e.All(), b.Comparison)
		}
		return false
	}
	within := c.Items
	if b.In.Expr != nil {
		within = c.Expressions()[len(c.Items):]
	}
	return slices.ContainsFunc(within, func(e *sqltree.Expr) bool { return e.Contains(isSign) })
}

// checkInner finds a join that drops the facts for which a history has no version.
func (c selectCheck) checkInner(source *lineage.Source) {
	var placing []lineage.Bound
	for _, b := range c.bounds {
		if b.Source == source && c.PlacesFacts(b) && c.Value(b.Time).Source != source {
			placing = append(placing, b)
		}
	}
	join := source.Join
	if join == nil && len(placing) > 0 {
		join = placing[0].In.Join // the history stands first, and the facts are joined to it
	}
	if join == nil || c.InExpression || !c.isOnKey(join) {
		return
	}
	isByKeyAlone := source.Join != nil && source.Shape.IsHistory && !c.Sources[0].Shape.IsHistory && !c.equatesVersion(source)
	if len(placing) == 0 && !isByKeyAlone {
		return
	}
	inWhere := slices.IndexFunc(placing, func(b lineage.Bound) bool {
		return b.In.Join == nil && b.In.Expr == b.Comparison && b.Role == lineage.Start
	})
	switch {
	case join.JoinType == "INNER":
		c.report(c.reading.Position(joinOffset(join)), innerJoin,
			"an inner join drops each fact for which %s has no version, such as one older than the first; use a left join", c.name(source))
	case join.JoinType == "LEFT" && join == source.Join && inWhere >= 0:
		c.report(c.reading.Position(placing[inWhere].Comparison.Start()), innerJoin,
			"outside the join this drops each fact for which %s has no version; move it into the join's on", c.name(source))
	}
}

func (c selectCheck) checkTimeless(source *lineage.Source) {
	join := source.Join
	if join == nil || join.Filters() || join.Method == "ASOF" || !source.Shape.IsHistory || source.IsNarrowed || c.InExpression || !c.isOnKey(join) {
		return
	}
	// An inequality on a column of the history may well be one of time.
	for _, condition := range c.Conditions {
		if condition.Join == join && condition.Contains(isInequality) {
			return
		}
	}
	c.report(c.reading.Position(joinOffset(join)), timelessJoin,
		"%s has a row for each version, so this join repeats rows; add a condition on the time, or keep only the current version", c.name(source))
}

func isInequality(e *sqltree.Expr) bool {
	return slices.Contains([]string{sqltree.Less, sqltree.LessOrEqual, sqltree.Greater, sqltree.GreaterOrEqual, sqltree.Between}, e.Type)
}

// isOnKey tells a lookup from a join on time alone, as to a calendar.
func (c selectCheck) isOnKey(join *sqltree.Table) bool {
	return len(join.Using) > 0 || join.Method == "NATURAL" || slices.ContainsFunc(c.Conditions, func(condition lineage.Condition) bool {
		isOwn := condition.Join == join || condition.Join == nil && join.Method == "CROSS"
		return isOwn && condition.IsEquality()
	})
}

// equatesVersion reports a join that names one version, as by a surrogate key.
func (c selectCheck) equatesVersion(source *lineage.Source) bool {
	isVersion := func(e *sqltree.Expr) bool {
		value := c.Value(e)
		return value.Source == source && value.Role != lineage.None
	}
	return slices.ContainsFunc(source.Join.Using, func(name string) bool {
		return isVersion(&sqltree.Expr{Type: sqltree.Column, Path: []string{source.Label(), name}})
	}) || slices.ContainsFunc(c.Conditions, func(condition lineage.Condition) bool {
		return condition.IsEquality() && slices.ContainsFunc(condition.Parts(), isVersion)
	})
}

func joinOffset(join *sqltree.Table) int {
	return cmp.Or(int(join.At), int(join.Right.At), int(join.Left.At))
}

func (c selectCheck) name(source *lineage.Source) string {
	if n := lineage.NodeOf(c.reading.Rendering, source.Table); n != nil {
		return n.Label()
	}
	return cmp.Or(source.Name, source.Alias, "the history")
}
