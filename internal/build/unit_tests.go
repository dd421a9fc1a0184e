package build

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/document"
)

const unitTestMacros = "get_unit_test_sql get_fixture_sql get_expected_sql format_row"

// comparison is a model's rows beside the expected ones.
type comparison struct {
	Actual, Expected string
	Columns          []compared
	Limit            int
}

// compared is one column of a comparison. All but the name are SQL.
type compared struct {
	name string
	// Actual and Expected read it from the two sides, whose union calls it Value.
	Actual, Expected, Value string
	// Exact makes Value fit for grouping, and Alias names that.
	Exact, Alias string
}

// runUnitTest runs the model's query on the given rows. It writes nothing to the database.
func (j *job) runUnitTest(ctx context.Context) error {
	if err := j.project.CheckNotOverridden(j.node, strings.Fields(unitTestMacros)); err != nil {
		return err
	}
	if _, err := j.open(ctx); err != nil {
		return err
	}
	var fixtures []fixture
	actual, err := j.scope.CompileTested(func(input project.Input) (string, error) {
		query, err := j.givenRows(ctx, input)
		fixtures = append(fixtures, fixture{declared: input.Given, query: query})
		return query, err
	})
	j.result.SQL, j.result.Compiled = actual, time.Now()
	if err != nil {
		return err
	}
	if err := steps(ctx, func(context.Context) error { return j.keepCompiled() }, j.testedHeader); err != nil {
		return err
	}
	c, err := j.compare(ctx, actual)
	if err != nil {
		return j.blame(ctx, fixtures, project.WithDetail(err))
	}
	found := new(unequalRows)
	if err := j.session.Stream(ctx, render("unequal_rows", c), found); err != nil {
		return j.blame(ctx, append(fixtures, fixture{declared: j.node.Properties.Get("expect"), query: c.Expected}), err)
	}
	if j.result.Status = Passed; len(found.expected)+len(found.actual) > 0 {
		j.result.Status, j.result.Failures = TestFailed, 1
		j.result.Message = fmt.Sprintf("%s does not give the expected rows (expected → actual)", j.node.Tested().Label())
		j.result.Detail, err = found.table(c.Columns)
	}
	return err
}

// blame points at the first fixture that does not read by itself, since the engine's error names none.
func (j *job) blame(ctx context.Context, fixtures []fixture, failure error) error {
	for _, f := range fixtures {
		if err := engine.Each(ctx, j.session, f.query, func(*sql.Rows) error { return nil }); err != nil {
			return f.declared.Errorf("these rows do not read: %w", err)
		}
	}
	return failure
}

// testedHeader runs what the model's query may rely on, such as a temporary macro.
func (j *job) testedHeader(ctx context.Context) error {
	return j.execUsers(ctx, j.node.Tested().Config.Get("sql_header").Text())
}

func (j *job) compare(ctx context.Context, actual string) (c comparison, err error) {
	f, err := j.readFixture(j.node.Properties.Get("expect"), nil)
	if err != nil {
		return c, err
	}
	columns, err := j.session.Describe(ctx, actual)
	if err != nil {
		return c, err
	}
	names := f.names()
	var written []engine.Column
	if f.query != "" {
		if written, err = j.session.Describe(ctx, f.query); err != nil {
			return c, f.declared.Errorf("the expected rows do not read: %w", err)
		}
		names = engine.Names(written)
	}
	if len(names) > 0 {
		if columns, err = f.pick(names, j.node.Tested(), columns); err != nil {
			return c, err
		}
	}
	c = comparison{Actual: actual, Expected: f.query, Limit: mostUnequalRows}
	for i := range columns {
		columns[i].Type = unrounded(columns[i].Type, f.cells(columns[i].Name))
		expected := columns[i]
		if written != nil {
			expected = written[i]
		}
		c.Columns = append(c.Columns, j.comparedColumn(i, columns[i], expected))
	}
	if f.query == "" {
		c.Expected = f.asQuery(j.session, columns)
	}
	return c, nil
}

func (j *job) comparedColumn(i int, actual, expected engine.Column) compared {
	c := compared{
		name: actual.Name, Value: fmt.Sprint("value_", i), Alias: fmt.Sprint("cell_", i),
		Actual: cast(j.session, j.session.Quote(actual.Name), actual.Type), Expected: j.session.Quote(expected.Name),
	}
	if expected.Type.Kind == engine.Text {
		c.Expected = cast(j.session, c.Expected, actual.Type)
	}
	if c.Exact = j.session.Exact(c.Value, actual.Type); isJSON(actual.Type) { // which keeps a value as it was spelt
		c.Exact = fmt.Sprintf(j.adapter.plainJSON, c.Value)
	}
	return c
}

// unrounded widens a column's type as far as the expected values need. A cast to the
// type itself would round a wrong value to the right one.
func unrounded(t engine.Type, expected []*document.Value) engine.Type {
	switch {
	case t.Kind == engine.Text:
		return engine.TextType()
	case t.Kind == engine.Date:
		if hasAny(expected, ":") {
			return engine.TimestampType()
		}
	case t.IsTime() && t.Scale < engine.TimestampType().Scale:
		return engine.Type{Kind: t.Kind, Scale: engine.TimestampType().Scale}
	case t.Kind == engine.Integer || t.Kind == engine.Decimal && t.Size > 0:
		scale := t.Scale
		for _, value := range expected {
			_, fraction, _ := strings.Cut(value.Text(), ".")
			scale = max(scale, len(strings.TrimRight(fraction, "0 ")))
		}
		if scale > t.Scale && scale < engine.MaxDigits {
			return engine.Type{Kind: engine.Decimal, Size: engine.MaxDigits, Scale: scale}
		}
	}
	return t
}

func hasAny(values []*document.Value, part string) bool {
	return strings.Contains(strings.Join(document.List(values...).Texts(), ""), part)
}
