package lineage

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"asof/internal/sqltree"
)

// Role is what a value says of a version of a history.
type Role int

// The roles.
const (
	None Role = iota
	Start
	End
	// Picks tells some versions from the others, as is_current does.
	Picks
	// Rank numbers the rows of a group.
	Rank
	// Version is anything else that differs from version to version, such as a surrogate key.
	Version
)

// Nulls says whether the end of an open version is NULL.
type Nulls int

// The answers, in the order in which one outweighs another.
const (
	Never Nulls = iota
	Perhaps
	WhenOpen
)

// Value is what is known of a column or an expression.
type Value struct {
	Role  Role
	Nulls Nulls
	// IsGuess is set if the role comes from a name that other things have too, such as end_date.
	IsGuess bool
	// IsClock is set for an end that, in an open version, is the time at which it was computed.
	IsClock bool
	// Source is the item of the select's from clause that the value is read from.
	Source *Source
	// through lists the items of the statement's from clauses that it has passed.
	through []*Source
}

// IsValidity reports whether the value is a version's start or end.
func (v Value) IsValidity() bool { return v.Role == Start || v.Role == End }

// Shape is what is known of a table's or a query's rows.
type Shape struct {
	// IsHistory is set if they are a snapshot's versions, so that a key has several.
	IsHistory bool
	columns   []namedValue
	// isOpen is set if there are further columns, of which only the names can tell.
	isOpen bool
}

type namedValue struct {
	name string
	Value
}

func (s Shape) column(name string) (Value, bool) {
	if i := slices.IndexFunc(s.columns, func(c namedValue) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return s.columns[i].Value, true
	}
	return Value{}, false
}

// renamed gives the first columns other names.
func (s Shape) renamed(names []string) Shape {
	if len(names) > 0 && s.isOpen {
		return Shape{isOpen: true}
	}
	s.columns = slices.Clone(s.columns)
	for i := range min(len(names), len(s.columns)) {
		s.columns[i].name = names[i]
	}
	return s
}

var telltaleNames = sync.OnceValue(func() *regexp.Regexp {
	const (
		validity = `(?:\w+_)?(?:valid|effective)_`
		suffix   = `(?:_(?:date|at|time|ts|timestamp))?`
	)
	return regexp.MustCompile(`^(?:(` + validity + `(?:from|start)` + suffix + `)|(` + validity + `(?:to|until|end)` + suffix + `)|` +
		`((?:\w+_)?(?:from|start|started|starts)` + suffix + `)|((?:\w+_)?(?:to|until|end|ended|ends)` + suffix + `)|(is_current|is_latest|current_flag))$`)
})

// byName is for a column that cannot be followed to a snapshot.
func byName(name string) Value {
	if name == "dbt_valid_to" {
		return Value{Role: End, Nulls: WhenOpen}
	}
	meanings := []Value{{Role: Start}, {Role: End, Nulls: Perhaps}, {Role: Start, IsGuess: true}, {Role: End, Nulls: Perhaps, IsGuess: true}, {Role: Picks}}
	for i, group := range telltaleNames().FindStringSubmatch(strings.ToLower(name)) {
		if i > 0 && group != "" {
			return meanings[i-1]
		}
	}
	return Value{}
}

// resolve finds a column as the engine does: in the select's sources, among its own items, and then further out.
func (s *Select) resolve(column *sqltree.Expr) Value {
	if s == nil || !column.IsColumn() {
		return Value{}
	}
	sources, name := s.Sources, column.Name()
	if len(column.Path) > 1 {
		label := column.Path[len(column.Path)-2]
		sources = slices.DeleteFunc(slices.Clone(sources), func(source *Source) bool { return !strings.EqualFold(source.Label(), label) })
	}
	for _, source := range sources {
		if value, known := source.Shape.column(name); known {
			return source.gives(value)
		}
	}
	for _, source := range slices.Backward(sources) {
		if value := byName(name); source.Shape.isOpen && (value.Role != None || len(column.Path) > 1) {
			return source.gives(value)
		}
	}
	if value, known := s.shape.column(name); known && len(column.Path) == 1 {
		return value
	}
	return s.outer.resolve(column)
}

// Value works out an expression of the select.
func (s *Select) Value(e *sqltree.Expr) Value {
	if e.Type == sqltree.Column {
		return s.resolve(e)
	}
	parts := e.Parts()
	values := make([]Value, len(parts))
	for i, part := range parts {
		values[i] = s.Value(part)
	}
	first, derived := Value{}, derivedFrom(values)
	if len(values) > 0 {
		first = values[0]
	}
	switch {
	case e.Type == sqltree.Cast:
		return first
	case slices.Contains([]string{"date_trunc", "datetrunc"}, e.Function) && len(values) == 2 && values[1].IsValidity():
		return values[1]
	case e.Type == sqltree.Case:
		return s.caseValue(e, derived)
	case e.Type == sqltree.Coalesce && first.IsValidity():
		for _, value := range values[1:] {
			first.Nulls = min(first.Nulls, value.Nulls)
		}
		first.IsClock = first.IsClock || e.Contains((*sqltree.Expr).IsClock)
		return first
	case e.Function == "nullif" && first.Role == End:
		first.Nulls = WhenOpen
		return first
	case slices.Contains([]string{"least", "greatest", "min", "max", "timezone"}, e.Function):
		if i := slices.IndexFunc(values, Value.IsValidity); i >= 0 {
			values[i].Nulls = min(values[i].Nulls, Perhaps)
			return values[i]
		}
	case e.Function == "lead" && len(e.Children) > 0 && (first.Role == Start || len(e.Orders) > 0 && e.Orders[0].Expression.Same(e.Children[0])):
		first.IsGuess, first.Role, first.Nulls = first.IsGuess || first.Role != Start, End, WhenOpen
		if e.Default != nil && !e.Default.IsNullLiteral() {
			first.Nulls, first.IsClock = Never, e.Default.Contains((*sqltree.Expr).IsClock)
		}
		return first
	case slices.Contains([]string{"row_number", "rank", "dense_rank"}, e.Function):
		return Value{Role: Rank, through: s.Sources}
	case picks(e, values):
		derived.Role = Picks
	}
	return derived
}

// derivedFrom gives the value of something that is computed from others.
func derivedFrom(values []Value) (derived Value) {
	for _, value := range values {
		if value.Role != None {
			derived.IsGuess = value.IsGuess && (derived.IsGuess || derived.Role == None)
			derived.Role, derived.Source = Version, value.Source
			for _, source := range value.through {
				if !slices.Contains(derived.through, source) {
					derived.through = append(derived.through, source)
				}
			}
		}
	}
	return derived
}

// picks reports a condition that sets versions apart. One that compares a row's start and end does not.
func picks(e *sqltree.Expr, values []Value) bool {
	has := func(roles ...Role) bool {
		return slices.ContainsFunc(values, func(v Value) bool { return slices.Contains(roles, v.Role) })
	}
	if e.Class == "COMPARISON" || e.Class == "BETWEEN" {
		isFirstOrLast := e.Type == sqltree.Equal && values[0].Role == values[1].Role // as in start = first_start
		return has(Picks, Rank) || has(Start, End) && (has(None) || isFirstOrLast || values[0].Source != values[1].Source)
	}
	return has(Picks) || (e.Type == sqltree.IsNull || e.Type == sqltree.IsNotNull) && has(Start, End, Version)
}

func (s *Select) caseValue(e *sqltree.Expr, derived Value) Value {
	isGuarded := false
	for _, branch := range e.Cases {
		isGuarded = isGuarded || s.Value(branch.When).Role == Picks
	}
	for _, branch := range e.Branches() {
		value := s.Value(branch)
		if !value.IsValidity() {
			continue
		}
		if slices.ContainsFunc(e.Branches(), (*sqltree.Expr).IsNullLiteral) {
			value.Nulls = max(value.Nulls, Perhaps)
		} else if isGuarded {
			value.Nulls, value.IsClock = Never, value.IsClock || e.Contains((*sqltree.Expr).IsClock)
		}
		return value
	}
	if isGuarded && !slices.ContainsFunc(e.Branches(), func(branch *sqltree.Expr) bool { return branch.Contains((*sqltree.Expr).IsColumn) }) {
		derived.Role = Picks
	}
	return derived
}

// Item works out an item of the select, whose name may say what the expression does not.
func (s *Select) Item(e *sqltree.Expr, name string) Value {
	value, named := s.Value(e), byName(name)
	isComputed := e.Contains(func(part *sqltree.Expr) bool {
		return part.Function == "-" || part.Function == "+" || strings.HasPrefix(part.Function, "date") && !strings.HasSuffix(part.Function, "trunc")
	})
	switch {
	case named.Role == value.Role:
		value.IsGuess = value.IsGuess && named.IsGuess
	case named.IsValidity() && !isComputed && (value.Role == None || value.Role == Version && !named.IsGuess):
		value.Role, value.Nulls, value.IsGuess = named.Role, min(named.Nulls, Perhaps), named.IsGuess
	case named.Role == Picks:
		value.Role = Picks
	}
	return value
}
