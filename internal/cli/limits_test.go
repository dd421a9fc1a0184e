//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilesPastTheLimitsAreRefused(t *testing.T) {
	s := &site{T: t, folder: t.TempDir(), address: ":memory:"}
	long := strings.Repeat("a", 66<<20)
	for name, c := range map[string]struct{ text, want string }{
		"columns.csv":  {"id" + strings.Repeat(",x", 100_000) + "\n1\n", "more than 2000 columns"},
		"cells.csv":    {"id,x\n1" + strings.Repeat(",x", 100_000) + "\n", "line 2 has more cells than the header"},
		"line.csv":     {"id,x\n1," + long, "line 2 is longer than 64 MB"},
		"lines.csv":    {"id,x\n1,\"" + long[:40<<20] + "\n" + long[:40<<20] + "\"\n", "starts on line 2 is longer than 64 MB"},
		"object.json":  {`{"id": 1, "x": "` + long + `"}`, "is longer than 64 MB"},
		"nested.jsonl": {`{"id": 1, "x": ` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}", "1 new"},
		"quoted.csv":   {"id,x\n1,\"" + strings.Repeat(`,""`, 100_000) + "\n,\"\n", "1 new"},
	} {
		s.check(os.WriteFile(filepath.Join(s.folder, name), []byte(c.text), 0o600))
		if result := run(s.command("track", name, "--key", "id"), nil); !strings.Contains(result.said, c.want) {
			t.Errorf("%s: %.300s", name, result.said)
		}
		s.check(os.Remove(filepath.Join(s.folder, name)))
	}
}

// TestWideDiff has more columns than PostgreSQL can show twice in one row.
func TestWideDiff(t *testing.T) {
	onEachSite(t, func(t *testing.T, newSite func() *site) {
		s, filler := newSite(), ""
		for i := range 850 {
			filler += fmt.Sprint(", 0 as c", i)
		}
		s.must("sql", "create table wide as select id"+filler+", plan, cast(since as date) as valid_from, cast(until as date) as valid_to from (values "+
			"(1, 'a', '2020-01-01', '2021-01-01'), (2, 'a', '2020-01-01', '2021-01-01'), (2, 'b', '2021-01-01', null), (3, 'c', '2021-01-01', null), "+
			"(4, 'd', '2020-01-01', '2021-01-01'), (4, 'd', '2021-01-01', null)) as t (id, plan, since, until)")
		printed, err := s.command("diff", "wide", "2020-06-01", "now", "--key", "id", "--format", "csv").Output()
		s.check(err)
		_, got, _ := strings.Cut(strings.ReplaceAll(string(printed), ",0", ""), "\n")
		if want := "deleted,1,a,\nchanged,2,b,\"{\"\"plan\"\":\"\"a\"\"}\"\nadded,3,c,\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
