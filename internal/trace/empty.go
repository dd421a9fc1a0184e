package trace

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
	"asof/internal/sqltree"
)

const valuesShown = 8

// isOneRowOfNone finds a total without groups, which has a row even if it reads none.
func (s dissected) isOneRowOfNone() bool {
	return s.Query.Aggregates() && !s.Query.IsGrouped() && s.lacks(s.upTo(len(s.items), s.filters...))
}

// explainEmpty gives nothing for a query that it cannot take apart. Of a union it explains the first part.
func (p place) explainEmpty(query string) string {
	s, err := p.dissect(query)
	switch {
	case s.Statement == nil || len(s.Query.With.CTEs) > 0:
	case s.FirstUnited().Found():
		if first := s.Text(s.FirstUnited()); p.lacks(rows{From: "(" + first + "\n) as asof_first"}) {
			return p.explainEmpty(first)
		}
	case err == nil:
		return s.whyEmpty()
	}
	return ""
}

// whyEmpty follows the select as it is evaluated: its sources, each join, and each filter.
func (s dissected) whyEmpty() string {
	for count, item := range s.items {
		switch {
		case !s.lacks(s.upTo(count + 1)):
		case s.lacks(rows{From: item.source}):
			if item.Subquery.Query != nil {
				return strings.TrimSuffix(item.name()+" has no rows: "+s.explainEmpty(item.within), ": ")
			}
			return item.name() + " has no rows"
		case item.join != nil:
			for _, condition := range item.join.Condition.Conjuncts() {
				if why, isAlone := s.heldValues(condition); isAlone {
					return why
				}
			}
			return "no row finds a match in " + item.name() + s.keyValues(item.join)
		}
	}
	for count, filter := range s.filters {
		if !s.lacks(s.upTo(len(s.items), s.filters[:count+1]...)) {
			continue
		}
		if why, isAlone := s.heldValues(filter); isAlone {
			return why
		}
		if count > 0 && !s.lacks(s.upTo(len(s.items), filter)) {
			return "no row that passes the filters before it has " + s.oneLine(filter)
		}
		return "no row has " + s.oneLine(filter)
	}
	return "its filters leave rows, so look at what follows them: having, qualify or limit"
}

// heldValues explains a comparison with literals that no row of its own table passes.
func (s dissected) heldValues(filter *sqltree.Expr) (why string, isAlone bool) {
	var column *sqltree.Expr
	var wanted []string
	for _, e := range filter.All() {
		if e.Type == sqltree.Constant {
			wanted = append(wanted, s.session.Literal(strings.ToLower(strings.Trim(e.Literal(), "% "))))
		} else if e.IsColumn() && column == nil {
			column = e
		}
	}
	for _, item := range s.items {
		if column != nil && wanted != nil && s.lacks(rows{item.source, []string{s.Source(filter)}}) {
			return "no row has " + s.oneLine(filter) + "; " + s.values(item, column, wanted), true
		}
	}
	return "", false
}

// keyValues shows both sides of a join's first equality, where a difference of spelling is plain to see.
func (s dissected) keyValues(join *sqltree.Table) (text string) {
	conditions := join.Condition.Conjuncts()
	i := slices.IndexFunc(conditions, (*sqltree.Expr).IsEquality)
	if i < 0 {
		return ""
	}
	for _, side := range conditions[i].Parts() {
		readsIt := func(item item) bool { return s.reads(rows{item.source, []string{s.Source(side) + " is null"}}) }
		if at := slices.IndexFunc(s.items, readsIt); at >= 0 {
			text += "; " + s.values(s.items[at], side, []string{"null"})
		}
	}
	return text
}

func (s dissected) values(of item, column *sqltree.Expr, wanted []string) string {
	var shown []string
	var distinct int
	query := s.query("values", map[string]any{"Column": s.Source(column), "From": of.source, "Wanted": wanted, "Limit": valuesShown})
	err := engine.Each(s.ctx, s.session, query, func(row *sql.Rows) error {
		var value sql.NullString
		var count int64
		err := row.Scan(&value, &count, &distinct)
		shown = append(shown, fmt.Sprintf("%s (%s)", quoted(value), report.Counted(count, "row")))
		return err
	})
	if err != nil {
		return "the values of " + s.oneLine(column) + " cannot be read: " + err.Error()
	}
	if distinct > len(shown) {
		shown = append(shown, fmt.Sprintf("and %d more", distinct-len(shown)))
	}
	return s.oneLine(column) + " holds " + strings.Join(shown, ", ")
}

func quoted(value sql.NullString) string {
	if !value.Valid {
		return "NULL"
	}
	return "'" + strings.ReplaceAll(value.String, "'", "''") + "'"
}
