// Package trace counts the rows of each step of a query, and says why one is empty (empty.go) or fans out (fanout.go).
package trace

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/sqltree"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// Finding is what is remarkable about a step.
type Finding string

// The findings.
const (
	Fails   Finding = "fails"
	Empty   Finding = "empty"
	FansOut Finding = "fans out"
	// FansOutInGroups is a join that repeats rows before they are grouped, which is often meant.
	FansOutInGroups Finding = "fans out before grouping"
)

// Step is a CTE, or last the query's own select.
type Step struct {
	// Name has those of the CTEs around it in front. It is empty for the last step.
	Name string
	// Offset is where the step begins in the query.
	Offset  int
	Rows    int64
	Finding Finding
	Why     string
}

// Culprit returns the index of the step to look at first, or -1.
func Culprit(steps []Step) int {
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.Finding != "" && s.Finding != FansOutInGroups }); i >= 0 {
		return i
	}
	return slices.IndexFunc(steps, func(s Step) bool { return s.Finding != "" })
}

type tracer struct {
	ctx       context.Context
	session   engine.Session
	parser    *sqltree.Parser
	statement *sqltree.Statement
	withs     []sqltree.With
}

// Run returns a query's steps, each after those within it and before it.
func Run(ctx context.Context, session engine.Session, parser *sqltree.Parser, query string) ([]Step, error) {
	statement, err := parser.Parse(query)
	if err != nil {
		return nil, err
	}
	t := &tracer{ctx, session, parser, statement, statement.Withs()}
	var ctes []sqltree.CTE
	for _, with := range t.withs {
		ctes = append(ctes, with.CTEs...)
	}
	slices.SortFunc(ctes, func(a, b sqltree.CTE) int { return a.Whole.End - b.Whole.End })
	var steps []Step
	for _, cte := range ctes {
		step := Step{Offset: cte.Name.Start}
		for _, around := range slices.Backward(ctes) {
			if around.Whole.Holds(cte.Whole) {
				step.Name += "/" + strings.Trim(statement.Text(around.Name), `"`)
			}
		}
		step.Name = step.Name[1:]
		steps = append(steps, t.examine(step, cte.Body))
	}
	whole := statement.Whole()
	steps = append(steps, t.examine(Step{Offset: t.afterCTEs(whole).Start}, whole))
	return steps, ctx.Err()
}

// afterCTEs returns a query without its own with clause.
func (t *tracer) afterCTEs(query sqltree.Span) sqltree.Span {
	for _, with := range t.withs {
		if with.Scope.Start == query.Start && len(with.CTEs) > 0 {
			return t.statement.After(with.CTEs[len(with.CTEs)-1].Whole, query)
		}
	}
	return query
}

// place is a step, as a query that may read the CTEs that the step may.
type place struct {
	*tracer
	// Withs are the clauses around the step, the outermost first.
	Withs []string
}

func (t *tracer) placeOf(body sqltree.Span) place {
	p := place{tracer: t}
	for _, with := range t.withs {
		isRecursive := strings.HasSuffix(strings.ToLower(t.statement.Text(with.Opening)), "recursive")
		var visible []string
		for _, cte := range with.CTEs {
			if cte.Whole.End <= body.Start || isRecursive {
				visible = append(visible, t.statement.Text(cte.Whole))
			}
		}
		if with.Scope.Holds(body) && visible != nil {
			p.Withs = append(p.Withs, t.statement.Text(with.Opening)+" "+strings.Join(visible, ",\n"))
		}
	}
	return p
}

func (p place) query(template string, data any) string {
	return render("within", map[string]any{"Withs": p.Withs, "Query": render(template, data)})
}

func (p place) count(query string) (rows int64, err error) {
	err = engine.Scan(p.ctx, p.session, p.query("count", query), &rows)
	return rows, err
}

func (t *tracer) examine(step Step, body sqltree.Span) Step {
	body = t.afterCTEs(body)
	p, text := t.placeOf(body), t.statement.Text(body)
	var err error
	if step.Rows, err = p.count(text); err != nil {
		step.Finding, step.Why = Fails, err.Error()
		return step
	}
	s, err := p.dissect(text)
	switch {
	case step.Rows == 0 || err == nil && s.isOneRowOfNone():
		step.Finding, step.Why = Empty, p.explainEmpty(text)
	case err == nil:
		step.Finding, step.Why = s.fanOut()
	}
	return step
}

// dissected is a step that is one select, cut into its parts.
type dissected struct {
	place
	*sqltree.Statement
	items []item
	// filters are the conjuncts of its where.
	filters []*sqltree.Expr
}

// item is one of a from clause.
type item struct {
	*sqltree.Table
	join          *sqltree.Table
	source, whole string
	// within is the query of a subquery.
	within string
}

var errTooIntricate = errors.New("the step is not one plain select")

func (p place) dissect(text string) (s dissected, err error) {
	if s.Statement, err = p.parser.Parse(text); err != nil {
		return s, err
	}
	s.place, s.filters = p, s.Query.Where.Conjuncts()
	spans := s.FromItems(s.Query)
	for table, join := range s.Query.From.Items() {
		if len(s.items) == len(spans) {
			return s, errTooIntricate
		}
		span := spans[len(s.items)]
		s.items = append(s.items, item{table, join, s.Text(span.Source), s.Text(span.Whole), s.Text(s.Bracketed(span.Source))})
	}
	if len(s.items) == 0 {
		return s, errTooIntricate
	}
	return s, nil
}

// rows is a from clause with conditions, as the templates take it.
type rows struct {
	From    string
	Filters []string
}

// upTo returns the from clause as far as its first count items.
func (s dissected) upTo(count int, filters ...*sqltree.Expr) (r rows) {
	for _, item := range s.items[:count] {
		r.From += item.whole + "\n"
	}
	for _, filter := range filters {
		r.Filters = append(r.Filters, s.Source(filter))
	}
	return r
}

// lacks reports that the rows can be read, and that there are none.
func (p place) lacks(r rows) bool {
	found, err := p.count(render("first_row", r))
	return err == nil && found == 0
}

// reads reports that the conditions name only columns of the from clause.
func (s dissected) reads(r rows) bool {
	_, err := s.session.Describe(s.ctx, s.query("first_row", r))
	return err == nil
}

func (i item) name() string {
	if i.Name != "" {
		return strings.TrimPrefix(i.Name, "__dbt__cte__")
	}
	return strings.TrimSpace("the subquery " + i.Alias)
}

// oneLine gives an expression as messages show it.
func (s dissected) oneLine(e *sqltree.Expr) string {
	return strings.Join(strings.Fields(s.Source(e)), " ")
}
