package lint

import (
	"cmp"
	"slices"
	"strings"

	"asof/internal/engine"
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
		effect, start := "matches both", ""
		if i := slices.IndexFunc(c.bounds, func(other lineage.Bound) bool {
			return other.Source == b.Source && other.Role == lineage.Start && !other.IsInclusive
		}); i >= 0 {
			effect, start = "gets the old one", text(c.bounds[i].Time, "time")+" >= "+text(c.bounds[i].Limit, "start")+" and "
		}
		c.report(at, inclusiveEnd, "a version ends when the next begins, so a time on that boundary %s; write %s%s < %s",
			effect, start, text(b.Time, "time"), text(b.Limit, "end"))
	}
	if b.Nulls == lineage.WhenOpen && !c.handlesNull(b) {
		c.report(at, nullEnd, "%s is NULL in the current version, which so never matches; write (%s < %[1]s or %[1]s is null)",
			text(b.Limit, "end"), text(b.Time, "time"))
	}
	if c.escapesKey(b) {
		c.report(at, nullEnd, "and binds before or, so the current version of every key matches; write (%s < %s or %[2]s is null) in brackets",
			text(b.Time, "time"), text(b.Limit, "end"))
	}
}

// escapesKey finds a join on "key and ... or end is null".
func (c selectCheck) escapesKey(b lineage.Bound) bool {
	if b.In.Join == nil || b.In.Type != sqltree.Or || c.isOnKey(b.In.Join) {
		return false
	}
	return b.In.Contains((*sqltree.Expr).IsEquality) && slices.ContainsFunc(b.In.Children, func(branch *sqltree.Expr) bool {
		return branch.Type == sqltree.IsNull && c.Value(branch.Children[0]).Role == lineage.End
	})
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
	if join == nil || join.Filters() || join.Method == "ASOF" || !source.Shape.IsHistory || c.InExpression || !c.isOnKey(join) ||
		c.keepsUnmatched(source) || c.summarises(source) || c.foldsVersions(source) {
		return
	}
	// An inequality on a column of the history may well be one of time.
	mayBeOfTime := func(e *sqltree.Expr) bool {
		return e.Orderings() != nil && !c.readsOnly(e, func(other *lineage.Source) bool { return other != source })
	}
	switch at := c.reading.Position(joinOffset(join)); {
	case c.lacksEnd(source):
		c.report(at, timelessJoin, "every earlier version of %s passes this condition too, so the join repeats rows; compare the time with the end as well", c.name(source))
	case source.IsNarrowed:
	case !slices.ContainsFunc(c.Conditions, func(condition lineage.Condition) bool {
		return condition.Join == join && condition.Contains(mayBeOfTime)
	}):
		c.report(at, timelessJoin,
			"%s has a row for each version, so this join repeats rows; add a condition on the time, or keep only the current version", c.name(source))
	}
}

// readsOnly reports that each column in e is known to come from a source that fits.
func (c selectCheck) readsOnly(e *sqltree.Expr, fits func(*lineage.Source) bool) bool {
	return !e.Contains(func(part *sqltree.Expr) bool {
		source := c.Value(part).Source
		return part.IsColumn() && (source == nil || !fits(source))
	})
}

// keepsUnmatched finds a left join that only looks for the keys which the history lacks.
func (c selectCheck) keepsUnmatched(source *lineage.Source) bool {
	return slices.ContainsFunc(c.Conditions, func(test lineage.Condition) bool {
		return test.Join == nil && test.Type == sqltree.IsNull && c.Value(test.Children[0]).Source == source &&
			source.Join.Condition.Contains(test.Children[0].Same)
	})
}

// summarises finds a select whose aggregates are all over the history, as in a count of each key's versions.
func (c selectCheck) summarises(source *lineage.Source) bool {
	var aggregates []*sqltree.Expr
	for _, item := range c.Items {
		aggregates = append(aggregates, slices.DeleteFunc(item.All(), func(e *sqltree.Expr) bool { return !e.IsAggregate() })...)
	}
	return len(aggregates) > 0 && !slices.ContainsFunc(aggregates, func(e *sqltree.Expr) bool {
		return !e.Contains((*sqltree.Expr).IsColumn) || !c.readsOnly(e, func(other *lineage.Source) bool { return other == source })
	})
}

// foldsVersions finds a distinct that takes the copies out again, since the select shows no more of the history than its key.
func (c selectCheck) foldsVersions(source *lineage.Source) bool {
	isKey := func(column *sqltree.Expr) bool {
		return engine.HasName(source.Join.Using, column.Name()) || slices.ContainsFunc(c.Conditions, func(condition lineage.Condition) bool {
			return condition.IsEquality() && slices.ContainsFunc(condition.Parts(), column.Same)
		})
	}
	differs := func(e *sqltree.Expr) bool {
		if e.Type == sqltree.Star {
			return e.Of == "" || strings.EqualFold(e.Of, source.Label())
		}
		return e.IsColumn() && c.Value(e).Source == source && !isKey(e)
	}
	shows := func(item *sqltree.Expr) bool { return !hasWindow(item) && item.Contains(differs) } // a window may give all copies one value
	return c.Has("DISTINCT") && !slices.ContainsFunc(c.Items, shows)
}

func hasWindow(item *sqltree.Expr) bool {
	return item.Contains(func(e *sqltree.Expr) bool { return e.Class == "WINDOW" })
}

// lacksEnd finds a join on the start alone, in a statement with nothing that could choose among its matches.
func (c selectCheck) lacksEnd(source *lineage.Source) bool {
	i := slices.IndexFunc(c.bounds, func(b lineage.Bound) bool { return b.Source == source && b.Role == lineage.Start && c.PlacesFacts(b) })
	if i < 0 || c.bounds[i].Comparison != c.bounds[i].In.Expr || len(c.bounds[i].Comparison.Orderings()) > 1 {
		return false
	}
	return !slices.ContainsFunc(c.reading.Selects, func(s *lineage.Select) bool {
		chooses := func(condition lineage.Condition) bool {
			return condition.Expr != c.bounds[i].Comparison && (s.Value(condition.Expr).Role != lineage.None || !condition.IsEquality())
		}
		mayFold := s != c.Select && s.Has("DISTINCT")
		return s.Aggregates() || s.Chooses() || mayFold || slices.ContainsFunc(s.Conditions, chooses) || slices.ContainsFunc(s.Items, hasWindow)
	})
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
