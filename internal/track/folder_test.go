package track_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/track"
)

// folder tracks files into the table t, with the key id, one day apart.
type folder struct {
	t       *testing.T
	session engine.Session
	days    int
}

func newFolder(t *testing.T) *folder {
	t.Helper()
	db, err := duckdb.Open(t.Context(), duckdb.InMemory, duckdb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	session, err := db.Session(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = session.Close(), db.Close() })
	return &folder{t: t, session: session}
}

func (f *folder) try(name, content string, options track.Options) (*history.Result, error) {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
	f.days++
	options.As, options.Key, options.At = "t", []string{"id"}, new(history.WallClock(time.Date(2026, 2, f.days, 0, 0, 0, 0, time.UTC)))
	extracts, err := track.Schedule([]string{path}, options)
	if err != nil {
		f.t.Fatal(err)
	}
	return track.Record(f.t.Context(), f.session, extracts[0], options)
}

func (f *folder) record(name, content string, options track.Options) *history.Result {
	f.t.Helper()
	result, err := f.try(name, content, options)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

func (f *folder) expectRefusal(name, content, pattern string) {
	f.t.Helper()
	before := f.read("from t")
	_, err := f.try(name, content, track.Options{})
	if err == nil || !regexp.MustCompile(regexp.QuoteMeta(name)+": .*"+pattern).MatchString(err.Error()) {
		f.t.Errorf("got %v\nwant %s", err, pattern)
	}
	if after := f.read("from t"); after != before {
		f.t.Errorf("the table became\n%s", after)
	}
}

// expectColumn compares v's type and its current values.
func (f *folder) expectColumn(want string) {
	f.t.Helper()
	if got := f.read("select any_value(typeof(v)) || ':', string_agg(v::varchar, ' ' order by id) from t where dbt_valid_to is null"); got != want {
		f.t.Errorf("got %s\nwant %s", got, want)
	}
}

func (f *folder) exec(statement string) {
	f.t.Helper()
	if _, err := f.session.Exec(f.t.Context(), statement); err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) read(query string) string {
	f.t.Helper()
	var sink lines
	if err := f.session.Stream(f.t.Context(), query, &sink); err != nil {
		f.t.Fatal(err)
	}
	return strings.Join(sink, "\n")
}

type lines []string

func (*lines) Columns([]engine.Column) error { return nil }

func (l *lines) Row(cells []sql.NullString) error {
	words := make([]string, len(cells))
	for i, cell := range cells {
		if words[i] = cell.String; !cell.Valid {
			words[i] = "NULL"
		}
	}
	*l = append(*l, strings.Join(words, " "))
	return nil
}

// FuzzFiles holds any bytes to this: they are refused in asof's own words, or
// recorded so that the same bytes again change nothing.
func FuzzFiles(f *testing.F) {
	for _, seed := range []string{clean, "x\n\nid;v\n1;1,5\n2;\"a\n", `[{"id":1,"v":{"a":[1.5]}}]`, "id,v\n1,31/01/2026 5:00 PM\n2,1e400\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		folder := newFolder(t)
		if _, err := folder.try("file", content, track.Options{}); err != nil {
			if strings.Contains(err.Error(), ": cannot ") || strings.Contains(err.Error(), "asof: ") {
				t.Fatalf("the engine's error got through: %v", err)
			}
			return
		}
		if c := folder.record("file", content, track.Options{}).Counts; c.New+c.Changed+c.Deleted > 0 {
			t.Fatalf("the same file again counted %+v", c)
		}
	})
}
