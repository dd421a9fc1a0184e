package build

import (
	"cmp"
	"context"
	"encoding/csv"
	"os"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/document"
	"asof/internal/suggest"
)

// fixture is a unit test's rows for one input or for the result: a query, or else mappings from column to value.
type fixture struct {
	declared *document.Value
	query    string
	rows     []*document.Value
}

// readFixture takes the rows of a seed that is given without any from its file. input is nil for the result.
func (j *job) readFixture(declared *document.Value, input *project.Node) (f fixture, err error) {
	f.declared = declared
	rows, format, delimiter := declared.Get("rows"), declared.Get("format").Text(), ","
	switch name := declared.Get("fixture"); {
	case !name.IsNull():
		text, extension, err := j.node.Fixture(name)
		if err != nil {
			return f, err
		}
		rows, format = document.Text(text), cmp.Or(format, extension[1:])
	case rows.IsNull() && input != nil && input.Kind == project.Seed:
		text, err := os.ReadFile(input.FilePath())
		if err != nil {
			return f, err
		}
		rows, format, delimiter = document.Text(string(text)), "csv", cmp.Or(input.Config.Get("delimiter").Text(), delimiter)
	}
	isNoMapping := func(row *document.Value) bool { return !row.IsMapping() }
	switch format = cmp.Or(format, "dict"); {
	case format == "dict" && rows.IsList() && !slices.ContainsFunc(rows.Items(), isNoMapping):
		f.rows = rows.Items()
	case format == "csv" && rows.IsText():
		err = f.readCSV(rows.Text(), delimiter)
	case format == "sql" && rows.IsText() && !project.IsBlank(rows.Text()):
		f.query, err = j.scope.Render(rows)
		f.query = strings.TrimRight(f.query, "; \t\r\n")
	default:
		err = declared.Errorf("rows must be a list of mappings, or a text under 'format: csv' or 'format: sql'; for no rows write 'rows: []'")
	}
	return f, err
}

// readCSV takes an empty or missing cell as NULL.
func (f *fixture) readCSV(text, delimiter string) error {
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = []rune(delimiter)[0], true, -1
	lines, err := reader.ReadAll()
	if err != nil {
		return f.declared.Errorf("the CSV does not read: %w", err)
	}
	for i := 1; i < len(lines); i++ {
		if len(lines[i]) > len(lines[0]) {
			return f.declared.Errorf("row %d of the CSV has %d cells, and its first line %d", i, len(lines[i]), len(lines[0]))
		}
		fields := make([]document.Field, len(lines[0]))
		for c, name := range lines[0] {
			if fields[c].Key = strings.TrimSpace(name); c < len(lines[i]) && lines[i][c] != "" {
				fields[c].Value = document.Text(lines[i][c])
			}
		}
		f.rows = append(f.rows, document.Mapping(fields...))
	}
	return nil
}

// names lists the columns that any row sets.
func (f fixture) names() (names []string) {
	for _, row := range f.rows {
		for _, name := range row.Keys() {
			if !engine.HasName(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// cells returns a column's value in each row, which is nil where the row leaves it out.
func (f fixture) cells(name string) []*document.Value {
	cells := make([]*document.Value, len(f.rows))
	for i, row := range f.rows {
		for _, field := range row.Fields() {
			if strings.EqualFold(field.Key, name) {
				cells[i] = field.Value
			}
		}
	}
	return cells
}

// pick finds a node's columns by the names that the fixture uses.
func (f fixture) pick(names []string, of *project.Node, columns []engine.Column) (picked []engine.Column, err error) {
	for _, name := range names {
		column, found := engine.FindColumn(columns, name)
		if !found {
			return nil, f.declared.Errorf("%s has no column %q; %s", of.Label(), name, suggest.Hint(name, engine.Names(columns)))
		}
		picked = append(picked, column)
	}
	return picked, nil
}

// asQuery selects the rows with these columns, which are NULL where a row leaves them out.
func (f fixture) asQuery(d engine.Dialect, columns []engine.Column) string {
	rows, names := make([][]string, max(len(f.rows), 1)), make([]string, len(columns))
	for c, column := range columns {
		names[c] = d.Quote(column.Name)
		cells := append(f.cells(column.Name), nil) // with no rows, one of NULLs gives the types
		for r := range rows {
			rows[r] = append(rows[r], cast(d, literal(d, cells[r], isJSON(column.Type)), column.Type))
		}
	}
	return render("fixture", map[string]any{"Rows": rows, "Names": names, "IsEmpty": len(f.rows) == 0})
}

func cast(d engine.Dialect, value string, to engine.Type) string {
	return "cast(" + value + " as " + d.TypeName(to) + ")"
}

func isJSON(t engine.Type) bool {
	return strings.EqualFold(t.Name, "json") || strings.EqualFold(t.Name, "jsonb")
}

func literal(d engine.Dialect, value *document.Value, asJSON bool) string {
	var parts []string
	switch kind := value.Jinja().Type(); {
	case value.IsNull():
		return "null"
	case asJSON && !value.IsText():
		text, _ := jinja.JSON(value.Jinja(), false) // what YAML gives, JSON can hold
		return d.Literal(text)
	case value.IsList():
		for _, item := range value.Items() {
			parts = append(parts, literal(d, item, false))
		}
		return "array[" + strings.Join(parts, ", ") + "]"
	case value.IsMapping():
		for _, field := range value.Fields() {
			parts = append(parts, d.Literal(field.Key)+": "+literal(d, field.Value, false))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case kind == "int" || kind == "bool" || kind == "float" && !strings.Contains(value.Text(), "inf"):
		return value.Text()
	}
	return d.Literal(value.Text())
}

// givenRows is the query that stands in for one of the model's inputs.
func (j *job) givenRows(ctx context.Context, input project.Input) (string, error) {
	f, err := j.readFixture(input.Given, input.Node)
	if err != nil || f.query != "" {
		return f.query, err
	}
	columns, err := j.columnsOf(ctx, input.Node)
	if err != nil {
		return "", input.Given.Errorf("these rows take their types from %s, so build that first, or give them as SQL: %w", input.Node.Label(), err)
	}
	_, err = f.pick(f.names(), input.Node, columns)
	return f.asQuery(j.session, columns), err
}

// columnsOf asks the query of a model that has no table.
func (j *job) columnsOf(ctx context.Context, n *project.Node) ([]engine.Column, error) {
	columns, err := j.describe(ctx, n.Relation.String())
	if n.Kind != project.Model || err == nil && !n.IsEphemeral() {
		return columns, err
	}
	query, err := j.project.Scope(ctx, n, j.runtime(nil)).Compile()
	if err != nil {
		return nil, err
	}
	return j.session.Describe(ctx, query)
}
