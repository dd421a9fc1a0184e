// Package conformance holds the tests that every engine must pass. An engine's
// own test calls Run.
package conformance

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/history"
)

// Run tests the rules of a history on a database. Each test makes a schema of its own.
// With -short, which is for engines that take seconds for a run, they go side by side and no run is repeated.
// If any are named, as in "rules/max_deletes", only those run.
func Run(t *testing.T, db engine.Database, only ...string) {
	s := &suite{db: db, root: t.Name() + "/", only: only}
	defer func() {
		if len(s.found) < len(only) && flag.Lookup("test.run").Value.String() == "" {
			t.Errorf("of the tests %q, there are only %q", only, s.found)
		}
	}()
	t.Run("cases", s.cases)
	t.Run("rules", s.rules)
	// The default is one fixed seed. -rapid.seed and -rapid.checks search further.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	s.property(t, "model", s.model)
	s.property(t, "orders", s.orders)
	s.property(t, "damage", s.damage)
	t.Run("events", s.events)
	s.property(t, "undo", s.undo)
	t.Run("repairs", s.repairs)
	t.Run("mending", s.mendingRules)
}

// fewerChecks is for a property whose cases take many runs each. It holds until restore, unless -rapid.checks is given.
func fewerChecks(t *testing.T, count int) (restore func()) {
	checks := flag.Lookup("rapid.checks")
	set := func(count string) {
		if err := checks.Value.Set(count); err != nil {
			t.Fatal(err)
		}
	}
	if checks.Value.String() != checks.DefValue {
		return func() {}
	}
	set(fmt.Sprint(count))
	return func() { set(checks.DefValue) }
}

type suite struct {
	db          engine.Database
	root        string
	only, found []string
}

// wants is asked once for each test.
func (s *suite) wants(t *testing.T, name string) bool {
	if name = strings.TrimPrefix(t.Name()+"/"+name, s.root); slices.Contains(s.only, name) {
		s.found = append(s.found, name)
		return true
	}
	return s.only == nil
}

// property runs a test that makes its own places.
func (s *suite) property(t *testing.T, name string, test func(*testing.T)) {
	if s.wants(t, name) {
		t.Run(name, test)
	}
}

// run gives a test a place of its own.
func (s *suite) run(t *testing.T, name string, test func(*place)) {
	s.property(t, name, func(t *testing.T) {
		if testing.Short() {
			t.Parallel()
		}
		test(s.newPlace(t))
	})
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// place is where one test keeps its history.
type place struct {
	t       tester
	session engine.Session
	table   engine.Relation
}

func (s *suite) newPlace(t tester) *place {
	t.Helper()
	session, err := s.db.Session(t.Context())
	if err != nil {
		t.Fatalf("%v", err)
	}
	table := engine.Relation{Schema: "conformance_" + strings.ToLower(rand.Text()[:10]), Name: "history"}.Folded(session)
	t.Cleanup(func() {
		var err error
		if session.Name() == "snowflake" { // the others' servers go with the tests
			_, err = session.Exec(context.Background(), "drop schema if exists "+table.Schema+" cascade")
		}
		if err := errors.Join(err, session.Close()); err != nil {
			t.Errorf("%v", err)
		}
	})
	return &place{t, session, table}
}

// null stands for NULL in the rows of tests.
const null = "∅"

// values returns a query of rows, whose columns are each "name type".
func (p *place) values(columns []string, rows ...[]string) string {
	d := p.session
	filter := ""
	if len(rows) == 0 {
		rows, filter = [][]string{strings.Fields(strings.Repeat(null+" ", len(columns)))}, " where false"
	}
	selected, places, lines := make([]string, len(columns)), make([]string, len(columns)), make([]string, len(rows))
	for i, column := range columns {
		split := strings.LastIndex(column, " ")
		places[i] = fmt.Sprint("cell_", i)
		selected[i] = p.typed("cast("+places[i]+" as varchar)", column[split+1:]) + " as " + d.Quote(p.name(column[:split]))
	}
	for r, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = "null"; cell != null {
				cells[i] = d.Literal(cell)
			}
		}
		lines[r] = "(" + strings.Join(cells, ", ") + ")"
	}
	return "select " + strings.Join(selected, ", ") + " from (values " + strings.Join(lines, ",\n") + ") as t (" + strings.Join(places, ", ") + ")" + filter
}

// name is what the engine makes of a name without quotes.
func (p *place) name(plain string) string { return p.session.Fold(plain) }

func (p *place) typed(text, typeName string) string {
	if typeName == "json" && p.session.Name() == "snowflake" {
		return "parse_json(" + text + ")"
	}
	return "cast(" + text + " as " + p.typeName(typeName) + ")"
}

// typeName respells the types whose usual names an engine lacks, or takes for coarser ones.
func (p *place) typeName(name string) string {
	if t, differs := map[string]engine.Type{
		"timestamp": engine.TimestampType(), "timestamptz": {Kind: engine.TimestampTZ, Scale: 6}, "float8": {Kind: engine.Float, Size: 64}, "text": engine.TextType(),
		"integer": {Kind: engine.Integer, Size: 32}, "bigint": engine.BigintType(),
	}[name]; differs {
		return p.session.TypeName(t)
	}
	return name
}

// padding has the zeros with which the engine spells a whole second, and which dbt's ids then have too.
func (p *place) padding() string {
	return p.read("select substr(cast(cast('2026-01-01' as " + p.typeName("timestamp") + ") as varchar), 20)")[0][0]
}

func (p *place) run(settings history.Settings, at, query string) history.Run {
	p.t.Helper()
	moment, err := history.ParseMoment(at)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return history.Run{Table: p.table, Source: history.Source{Query: query}, Settings: settings, At: moment, Zone: "UTC"}
}

// record expects a run to succeed, and the same run again to change nothing.
func (p *place) record(run history.Run) *history.Result {
	p.t.Helper()
	result := p.recordOnce(run)
	if testing.Short() {
		return result
	}
	before := p.everything()
	again, err := history.Record(p.t.Context(), p.session, run)
	if err != nil || !again.Repeated || p.everything() != before {
		p.t.Fatalf("the same run again gave %+v, %v, and\n%s\nbecame\n%s", again, err, before, p.everything())
	}
	return result
}

func (p *place) recordOnce(run history.Run) *history.Result {
	p.t.Helper()
	result, err := history.Record(p.t.Context(), p.session, run)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return result
}

// refused expects a refusal that names all the words and leaves the table alone.
func (p *place) refused(run history.Run, words ...string) {
	p.t.Helper()
	before := p.everything()
	_, err := history.Record(p.t.Context(), p.session, run)
	if !isRefusal(err) {
		p.t.Fatalf("want a refusal, got %v", err)
	}
	for _, word := range words {
		if !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(word)) {
			p.t.Errorf("the refusal does not name %q: %v", word, err)
		}
	}
	if after := p.everything(); after != before {
		p.t.Errorf("a refused run made\n%s\nof\n%s", after, before)
	}
}

func (p *place) exec(statement string) {
	p.t.Helper()
	if _, err := p.session.Exec(p.t.Context(), strings.ReplaceAll(statement, "HISTORY", p.table.SQL(p.session))); err != nil {
		p.t.Fatalf("%v", err)
	}
}

// index reports whether the engine has indexes.
func (p *place) index(statements string) bool {
	p.t.Helper()
	if p.session.Name() == "trino" || p.session.Name() == "snowflake" {
		return false
	}
	p.exec(statements)
	return true
}

// read returns a query's rows as text. HISTORY, CURRENT and LEDGER stand for the tables.
func (p *place) read(query string) [][]string {
	p.t.Helper()
	query = strings.NewReplacer(
		`"HISTORY`, `"HISTORY`, "_LEDGER", "_LEDGER", // names that are spelt out
		"HISTORY", p.table.SQL(p.session),
		"CURRENT", p.table.Beside(p.name("now")).SQL(p.session),
		"LEDGER", p.table.Beside(history.Ledger.Of(p.table.Name)).SQL(p.session),
	).Replace(query)
	var sink textSink
	if err := p.session.Stream(p.t.Context(), query, &sink); err != nil {
		p.t.Fatalf("%v", err)
	}
	return sink.rows
}

// everything spells the table's columns and rows, so that any change shows.
func (p *place) everything() string {
	p.t.Helper()
	table, err := history.Open(p.t.Context(), p.session, p.table)
	if err != nil || !table.Exists() {
		return fmt.Sprint("no table ", err)
	}
	var columns []string
	for _, c := range table.Columns {
		columns = append(columns, c.Name+" "+c.Type.Name)
	}
	return fmt.Sprint(columns, "\n", spell(p.read("select * from HISTORY")))
}

type textSink struct{ rows [][]string }

func (*textSink) Columns([]engine.Column) error { return nil }

var paddedFraction = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.0+|(\.\d*[1-9])0+)$`)

func (s *textSink) Row(cells []sql.NullString) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = null
		if cell.Valid {
			row[i] = paddedFraction.ReplaceAllString(cell.String, "$1$2")
		}
	}
	s.rows = append(s.rows, row)
	return nil
}
