package lineage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/sqltree"
)

// Select is one select of a statement, with what its names stand for.
type Select struct {
	*sqltree.Query
	Sources []*Source
	// Conditions are the conjuncts of its joins, where and qualify.
	Conditions []Condition
	// InExpression is set within a subquery that gives a value, not a table.
	InExpression bool

	outer *Select
	shape Shape
}

// Source is an item of a from clause.
type Source struct {
	*sqltree.Table
	// Join brings it in. The first has none.
	Join  *sqltree.Table
	Shape Shape
	// IsNarrowed is set if anything in the statement chooses among its versions.
	IsNarrowed bool
}

// Condition is a conjunct, with the join that it is part of, if any.
type Condition struct {
	*sqltree.Expr
	Join *sqltree.Table
}

func (source *Source) gives(value Value) Value {
	value.Source, value.through = source, append(slices.Clip(value.through), source)
	return value
}

// Expressions lists the select's items and conditions.
func (s *Select) Expressions() []*sqltree.Expr {
	all := slices.Clone(s.Items)
	for _, condition := range s.Conditions {
		all = append(all, condition.Expr)
	}
	return all
}

// scope is what a query may read besides the project's tables.
type scope struct {
	ctes         map[string]Shape
	outer        *Select
	inExpression bool
}

// walk gathers the selects of one statement.
type walk struct {
	shapeOf func(*sqltree.Table) Shape
	selects []*Select
}

func (w *walk) query(q *sqltree.Query, in scope) Shape {
	if q == nil {
		return Shape{isOpen: true}
	}
	in.ctes = maps.Clone(in.ctes)
	for _, cte := range q.With.CTEs {
		in.ctes[strings.ToLower(cte.Name)] = w.query(cte.Definition.Query.Query, in).renamed(cte.Definition.Columns)
	}
	if q.Left != nil {
		return united(w.query(q.Left, in), w.query(q.Right, in))
	}
	s := &Select{Query: q, outer: in.outer, InExpression: in.inExpression}
	in.outer = s
	for item, join := range q.From.Items() {
		s.Sources = append(s.Sources, &Source{Table: item, Join: join, Shape: w.table(item, in).renamed(item.Columns)})
		if join != nil {
			s.addConditions(join.Condition, join)
		}
	}
	s.addConditions(q.Where, nil)
	s.addConditions(q.Qualify, nil)
	for _, item := range q.Items {
		s.addItem(item)
	}
	s.narrow()
	in.inExpression = true
	for _, e := range s.Expressions() {
		for _, part := range e.All() {
			if part.Type == sqltree.Nested {
				w.query(part.Subquery.Query, in)
			}
		}
	}
	w.selects = append(w.selects, s)
	return s.shape
}

// united keeps the left side's roles, since it names the columns.
func united(left, right Shape) Shape {
	left.IsHistory, left.columns = left.IsHistory && right.IsHistory, slices.Clone(left.columns)
	for i, column := range left.columns {
		if other, _ := right.column(column.name); other.Role == End {
			left.columns[i].Nulls = max(column.Nulls, other.Nulls)
		}
	}
	return left
}

func (w *walk) table(t *sqltree.Table, in scope) Shape {
	if t.Subquery.Query != nil {
		return w.query(t.Subquery.Query, in)
	}
	if shape, isCTE := in.ctes[strings.ToLower(t.Name)]; isCTE && t.Schema == "" {
		return shape
	}
	return w.shapeOf(t)
}

func (s *Select) addConditions(e *sqltree.Expr, join *sqltree.Table) {
	for _, conjunct := range e.Conjuncts() {
		s.Conditions = append(s.Conditions, Condition{conjunct, join})
	}
}

func (s *Select) addItem(item *sqltree.Expr) {
	add := func(name string, value Value) { s.shape.columns = append(s.shape.columns, namedValue{name, value}) }
	if item.Type != sqltree.Star {
		name := cmp.Or(item.Alias, item.Uncast().Name())
		add(name, s.Item(item, name))
		return
	}
	for _, replaced := range item.Replaced { // the first column of a name is the one that is found
		add(replaced.Name, s.Item(replaced.Value, replaced.Name))
	}
	for _, renamed := range item.Renamed {
		add(renamed.To, s.Item(&sqltree.Expr{Type: sqltree.Column, Path: []string{renamed.From.Column}}, renamed.To))
	}
	for _, source := range s.Sources {
		if item.Of != "" && !strings.EqualFold(item.Of, source.Label()) {
			continue
		}
		s.shape.isOpen = s.shape.isOpen || source.Shape.isOpen
		for _, column := range source.Shape.columns {
			if !engine.HasName(item.Excluded, column.name) {
				add(column.name, source.gives(column.Value))
			}
		}
	}
}

// narrow notes the sources among whose versions the select chooses, and whether its own rows are still a history.
// In doubt they are not, so that nothing is said of them that may be false.
func (s *Select) narrow() {
	keepsFew := s.Chooses()
	isNarrowed := keepsFew || s.Has("DISTINCT")
	keepsOpen := !isNarrowed
	for _, condition := range s.Conditions {
		hasSubquery := condition.Contains(func(e *sqltree.Expr) bool { return e.Type == sqltree.Nested })
		value := s.Value(condition.Expr)
		isNarrowed = isNarrowed || hasSubquery || value.Role == Picks || value.Role == Version && condition.Join != nil
		keepsOpen = keepsOpen && !hasSubquery && !condition.Contains(func(e *sqltree.Expr) bool {
			role := s.Value(e).Role
			return e.IsColumn() && role != None && role != Start
		})
		if hasSubquery && !s.namesOnlyOthers(condition.Expr) {
			keepsFew = true
		}
		markNarrowed(value.through)
	}
	for _, source := range s.Sources {
		for _, name := range usingColumns(source.Join) {
			for _, side := range s.Sources {
				if value, _ := side.Shape.column(name); value.Role != None {
					isNarrowed = true
					markNarrowed(side.gives(value).through)
				}
			}
		}
	}
	if keepsFew {
		markNarrowed(s.Sources)
	}
	s.shape.IsHistory = len(s.Sources) > 0 && s.Sources[0].Shape.IsHistory && !isNarrowed && !s.Aggregates()
	for i := 0; isNarrowed && !keepsOpen && i < len(s.shape.columns); i++ {
		s.shape.columns[i].Nulls = min(s.shape.columns[i].Nulls, Perhaps)
	}
}

// namesOnlyOthers reports a comparison of a column that is no history's with a subquery, as in t > (select max(t) ...).
func (s *Select) namesOnlyOthers(condition *sqltree.Expr) bool {
	if len(condition.Orderings()) != 1 {
		return false
	}
	return condition.Contains((*sqltree.Expr).IsColumn) && !condition.Contains(func(e *sqltree.Expr) bool {
		source := s.Value(e).Source
		return e.IsColumn() && (source == nil || source.Shape.IsHistory)
	})
}

func usingColumns(join *sqltree.Table) []string {
	if join == nil {
		return nil
	}
	return join.Using
}

func markNarrowed(sources []*Source) {
	for _, source := range sources {
		source.IsNarrowed = true
	}
}
