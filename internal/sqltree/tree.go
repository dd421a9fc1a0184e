package sqltree

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Offset counts the bytes before a part of a statement. It is zero where the parser does not say.
type Offset int

// UnmarshalJSON takes the parser's mark for no place, the largest unsigned number, as zero.
func (o *Offset) UnmarshalJSON(text []byte) error {
	if number, err := strconv.Atoi(string(text)); err == nil {
		*o = Offset(number)
	}
	return nil
}

// Query is a select, or a set operation on Left and Right.
type Query struct {
	With struct {
		CTEs []struct {
			Name       string `json:"key"`
			Definition struct {
				Columns []string `json:"aliases"`
				Query   Subquery
			} `json:"value"`
		} `json:"map"`
	} `json:"cte_map"`
	Left, Right *Query

	Items     []*Expr `json:"select_list"`
	From      *Table  `json:"from_table"`
	Where     *Expr   `json:"where_clause"`
	Groups    []*Expr `json:"group_expressions"`
	Grouping  string  `json:"aggregate_handling"`
	Having    *Expr
	Qualify   *Expr
	Modifiers []Modifier
}

// Modifier is a distinct, an order by or a limit.
type Modifier struct {
	Type       string
	DistinctOn []*Expr `json:"distinct_on_targets"`
}

// Subquery is a query within another.
type Subquery struct {
	Query *Query `json:"node"`
}

// IsGrouped reports whether the select has a group by.
func (q *Query) IsGrouped() bool { return len(q.Groups) > 0 || q.Grouping == "FORCE_AGGREGATES" }

// Aggregates reports whether the select makes one row of several.
func (q *Query) Aggregates() bool {
	return q.IsGrouped() || slices.ContainsFunc(q.Items, func(item *Expr) bool { return item.Contains((*Expr).IsAggregate) })
}

// Has reports whether the query has a modifier: DISTINCT, ORDER or LIMIT.
func (q *Query) Has(modifier string) bool {
	return slices.ContainsFunc(q.Modifiers, func(m Modifier) bool { return m.Type == modifier+"_MODIFIER" })
}

// Chooses reports whether the select can keep one of several rows that differ. A plain distinct only folds equal ones.
func (q *Query) Chooses() bool {
	return q.Qualify != nil || q.Has("LIMIT") || slices.ContainsFunc(q.Modifiers, func(m Modifier) bool { return m.DistinctOn != nil })
}

// Table is an item of a from clause, or a join of Left and Right.
type Table struct {
	Type     string
	At       Offset `json:"query_location"`
	Alias    string
	Columns  []string `json:"column_name_alias"`
	Schema   string   `json:"schema_name"`
	Name     string   `json:"table_name"`
	Subquery Subquery

	Left, Right *Table
	// JoinType is INNER, LEFT and so on. Method is REGULAR, CROSS, NATURAL or ASOF.
	JoinType  string `json:"join_type"`
	Method    string `json:"ref_type"`
	Condition *Expr
	Using     []string `json:"using_columns"`
}

// Items lists what a from clause reads in order, each with the join that brings it in. The first has none.
func (t *Table) Items() iter.Seq2[*Table, *Table] {
	return func(yield func(item, join *Table) bool) { t.items(nil, yield) }
}

func (t *Table) items(join *Table, yield func(item, join *Table) bool) bool {
	switch {
	case t == nil || t.Type == "EMPTY":
		return true
	case t.Type == "JOIN":
		return t.Left.items(join, yield) && t.Right.items(t, yield)
	}
	return yield(t, join)
}

// Label is the name by which a select knows the item.
func (t *Table) Label() string {
	if t.Alias != "" {
		return t.Alias
	}
	return t.Name
}

// Filters reports whether a join only keeps or drops rows of its left side.
func (t *Table) Filters() bool { return t.JoinType == "SEMI" || t.JoinType == "ANTI" }

// The types of expression that are told apart.
const (
	And            = "CONJUNCTION_AND"
	Or             = "CONJUNCTION_OR"
	Not            = "OPERATOR_NOT"
	Equal          = "COMPARE_EQUAL"
	Less           = "COMPARE_LESSTHAN"
	LessOrEqual    = "COMPARE_LESSTHANOREQUALTO"
	Greater        = "COMPARE_GREATERTHAN"
	GreaterOrEqual = "COMPARE_GREATERTHANOREQUALTO"
	Between        = "COMPARE_BETWEEN"
	IsNull         = "OPERATOR_IS_NULL"
	IsNotNull      = "OPERATOR_IS_NOT_NULL"
	Coalesce       = "OPERATOR_COALESCE"
	Cast           = "OPERATOR_CAST"
	Case           = "CASE_EXPR"
	Column         = "COLUMN_REF"
	Constant       = "VALUE_CONSTANT"
	Star           = "STAR"
	Nested         = "SUBQUERY"
)

// Expr is an expression. Which fields are set depends on its type.
type Expr struct {
	Class, Type string
	At          Offset `json:"query_location"`
	Alias       string

	Path     []string `json:"column_names"`
	Function string   `json:"function_name"`
	Value    struct {
		IsNull bool `json:"is_null"`
		Value  json.RawMessage
	}
	CastTo struct{ ID string } `json:"cast_type"`

	Children            []*Expr
	Child, Left, Right  *Expr
	Input, Lower, Upper *Expr
	Cases               []struct {
		When *Expr `json:"when_expr"`
		Then *Expr `json:"then_expr"`
	} `json:"case_checks"`
	Else     *Expr `json:"else_expr"`
	Filter   *Expr
	Subquery Subquery

	// Default and Orders are a window function's.
	Default *Expr `json:"default_expr"`
	Orders  []struct{ Expression *Expr }

	// Of names the table of a star.
	Of       string   `json:"relation_name"`
	Excluded []string `json:"exclude_list"`
	Replaced []struct {
		Name  string `json:"key"`
		Value *Expr
	} `json:"replace_list"`
	Renamed []struct {
		From struct{ Column string } `json:"key"`
		To   string                  `json:"value"`
	} `json:"rename_list"`
}

// Parts returns the expressions directly within e, apart from those of a subquery or of a window's definition.
func (e *Expr) Parts() []*Expr {
	parts := append([]*Expr{e.Child, e.Left, e.Right, e.Input, e.Lower, e.Upper}, e.Children...)
	for _, branch := range e.Cases {
		parts = append(parts, branch.When, branch.Then)
	}
	for _, replaced := range e.Replaced {
		parts = append(parts, replaced.Value)
	}
	return slices.DeleteFunc(append(parts, e.Else, e.Default, e.Filter), func(part *Expr) bool { return part == nil })
}

// All returns e, which may be nil, and then its parts at any depth.
func (e *Expr) All() []*Expr {
	if e == nil {
		return nil
	}
	all := []*Expr{e}
	for _, part := range e.Parts() {
		all = append(all, part.All()...)
	}
	return all
}

// Contains reports whether e or one of its parts fits.
func (e *Expr) Contains(fits func(*Expr) bool) bool { return slices.ContainsFunc(e.All(), fits) }

// Conjuncts returns the conditions that e, which may be nil, joins by and.
func (e *Expr) Conjuncts() (all []*Expr) {
	if e == nil {
		return nil
	}
	if e.Type != And {
		return []*Expr{e}
	}
	for _, child := range e.Children {
		all = append(all, child.Conjuncts()...)
	}
	return all
}

// Branches returns the values that a case may give.
func (e *Expr) Branches() (values []*Expr) {
	for _, branch := range e.Cases {
		values = append(values, branch.Then)
	}
	return append(values, e.Else)
}

// Uncast returns e without the casts around it.
func (e *Expr) Uncast() *Expr {
	for e.Type == Cast {
		e = e.Child
	}
	return e
}

// IsColumn tells a column from a word such as current_date, which the parser takes for one.
func (e *Expr) IsColumn() bool {
	clocks := []string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
	return e.Type == Column && (len(e.Path) > 1 || !slices.Contains(clocks, e.Name()))
}

// IsClock reports whether e is the present time or day.
func (e *Expr) IsClock() bool {
	return e.Type == Column && !e.IsColumn() || slices.Contains([]string{"now", "today", "get_current_timestamp", "clock_timestamp"}, e.Function)
}

// Name returns a column's own name, in lower case.
func (e *Expr) Name() string {
	if len(e.Path) == 0 {
		return ""
	}
	return strings.ToLower(e.Path[len(e.Path)-1])
}

// Literal returns a constant's text or number, and nothing for any other expression.
func (e *Expr) Literal() string {
	var text string
	if value := e.Uncast().Value.Value; json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// IsNullLiteral reports whether e is NULL itself.
func (e *Expr) IsNullLiteral() bool { return e.Uncast().Value.IsNull }

// IsAggregate knows the usual aggregates, since the parser does not tell them from other functions.
func (e *Expr) IsAggregate() bool {
	const names = `count count_star sum avg min max median mode any_value first last arg_max arg_min max_by min_by
		bool_and bool_or array_agg list string_agg listagg stddev variance`
	return e.Class == "FUNCTION" && slices.Contains(strings.Fields(names), e.Function)
}

// Start returns the first offset that e or a part of it has.
func (e *Expr) Start() int {
	start, _ := e.extent()
	return start
}

func (e *Expr) extent() (first, last int) {
	for _, part := range e.All() {
		if at := int(part.At); at > 0 && (first == 0 || at < first) {
			first = at
		}
		last = max(last, int(part.At))
	}
	return first, last
}

// Same reports whether two expressions are spelt alike, wherever they stand.
func (e *Expr) Same(other *Expr) bool {
	return e.Type == other.Type && e.Function == other.Function && e.CastTo == other.CastTo &&
		slices.EqualFunc(e.Path, other.Path, strings.EqualFold) && slices.Equal(e.Value.Value, other.Value.Value) &&
		slices.EqualFunc(e.Parts(), other.Parts(), (*Expr).Same)
}

// IsEquality reports whether e sets columns equal, as a join on a key does.
func (e *Expr) IsEquality() bool {
	return (e.Type == Equal || e.Type == "COMPARE_NOT_DISTINCT_FROM") && e.Left.Contains((*Expr).IsColumn) && e.Right.Contains((*Expr).IsColumn)
}
