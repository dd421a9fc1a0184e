//go:build linux

package cli_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// oddTexts would each be obeyed by SQL, Jinja, Go's templates and formats, or a terminal, if they were not kept as text.
func oddTexts() []string {
	return []string{
		`a'); drop table canary; --`, `b"; drop table canary; --`, `c\'\`, "d $asof$ $$ /*", "e {{ 1111 * 9 }} {% raw %} {#", "f {{.Plan}} %s %!",
		"g\x1b]0;title\x07\x1b[2J", "h\u009b2J\u202e", "i\nj",
	}
}

// TestOddTextStaysText uses each text as a column's name and as a value, and all of them as the key's, through every command.
func TestOddTextStaysText(t *testing.T) {
	onEachSite(t, func(t *testing.T, newSite func() *site) {
		s, texts := newSite(), oddTexts()
		const table, key = "t'\"{{ 1111 * 9 }};\x1b[2J", "k'\"{{ 1111 * 9 }}\x1b[2J"
		names := append([]string{key}, texts...)
		write := func(file string, header []string, rows ...[]string) {
			var text bytes.Buffer
			s.check(csv.NewWriter(&text).WriteAll(append([][]string{header}, rows...)))
			s.check(os.WriteFile(filepath.Join(s.folder, file), text.Bytes(), 0o600))
		}
		id, reversed := strings.Join(texts, ""), slices.Clone(texts)
		slices.Reverse(reversed)
		first, second := append([]string{id}, texts...), append([]string{id}, reversed...)
		write("first.csv", names, first)
		write("second.csv", names, second)
		write("both.csv", names, first, second)
		write("facts.csv", []string{key, "at", "amount"}, []string{id, "2026-01-15", "5"})

		ask := func(status int, args ...string) string {
			s.Helper()
			result := run(s.command(args...), nil)
			if result.status != status || strings.ContainsAny(result.said, "\x1b\x07\u009b\u202e") || strings.Contains(result.said, " 9999 ") {
				s.Errorf("%q ended with %d and %q", args, result.status, result.said)
			}
			return result.said
		}
		s.must("sql", "create table canary as select 1 as alive")
		ask(0, "track", "first.csv", "--as", table, "--key", key, "--at", "2026-01-01", "--type3", texts[0], "--type6", texts[4], "--current-table", table+"now")
		ask(0, "track", "second.csv", "--as", table, "--at", "2026-02-01", "--dry-run")
		ask(0, "track", "second.csv", "--as", table, "--at", "2026-02-01")
		ask(1, "track", "both.csv", "--as", table)
		ask(0, "log", table, id)
		ask(0, "log", table, "--by", texts[6])
		ask(0, "diff", table, "2026-01-15", "now")
		ask(0, "join", "facts.csv", table, "--time", "at")
		ask(0, "impact", "facts.csv", table, "--time", "at", "--by", texts[1], "--sum", "amount")
		ask(0, "dimension", table)
		ask(0, "verify", table, "--source", "first.csv")
		ask(1, "status", table)

		command := s.command("at", "now", table, "--format", "json")
		printed, err := command.Output()
		var rows []map[string]any
		if s.check(err); json.Unmarshal(printed, &rows) != nil || len(rows) != 1 || bytes.ContainsAny(printed, "\x1b\u009b\u202e") {
			t.Fatalf("at printed %q", printed)
		}
		for i, name := range names {
			if name = strings.ReplaceAll(name, "\n", " "); rows[0][name] != second[i] { // a name's line ends become spaces
				t.Errorf("%q is %q, not %q", name, rows[0][name], second[i])
			}
		}

		// In a project, what a macro reads from the database is not rendered again.
		s.writeProject(`{% snapshot history %}{{ config(unique_key='id', strategy='check', check_cols='all') }}
			{% if execute %}{% for row in run_query('select * from odd') %}{{ log(row | join(' '), info=true) }}{% endfor %}{% endif %}
			select 1 as id, * from odd {% endsnapshot %}`)
		s.must("sql", `create table odd as select * from "`+strings.ReplaceAll(table, `"`, `""`)+`now"`)
		s.must("sql", "alter table odd drop column dbt_scd_id; alter table odd drop column dbt_valid_from")
		if said := ask(0, "snapshot", "--project-dir", s.folder); !strings.Contains(said, "{{ 1111 * 9 }}") {
			t.Errorf("the macro logged %q", said)
		}
		if alive := s.read("select alive from canary"); len(alive) != 1 {
			t.Errorf("the canary has %v", alive)
		}
	})
}
