package mutate

import (
	"slices"
	"strings"
	"testing"

	"asof/internal/lineage"
	"asof/internal/project"
	"asof/internal/sqltree"
)

func TestFindsEachBreakInItsUsualSpellings(t *testing.T) {
	parser, err := sqltree.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := parser.Close(); err != nil {
			t.Error(err)
		}
	}()
	// Each mutant is its name, and then each text that it replaces, by what.
	for sql, want := range map[string][]string{
		"from f LEFT OUTER JOIN h on t >= dbt_valid_from and (t < dbt_valid_to or dbt_valid_to is null)": {
			"inner-join: LEFT OUTER → inner",
			"current-version: t >= dbt_valid_from → true; t < dbt_valid_to or dbt_valid_to is null → dbt_valid_to is null",
			"null-end: t < dbt_valid_to or dbt_valid_to is null → t < dbt_valid_to",
			"boundary: < → <=",
		},
		"from f join h on h.start_date <= t and coalesce(h.end_date, date '9999-12-31') > t": {
			"current-version: h.start_date <= t → true; coalesce(h.end_date, date '9999-12-31') > t → (h.end_date is null or h.end_date > current_timestamp)",
			"null-end: coalesce(h.end_date, date '9999-12-31') → h.end_date",
			"boundary: > → >=",
		},
		"from f join h on t between dbt_valid_from and dbt_valid_to":                    {"current-version: t between dbt_valid_from and dbt_valid_to → dbt_valid_to is null"},
		"from f asof join p on f.t >= p.made":                                           {"current-version: f.t → greatest(f.t, timestamp '9999-12-30')", "boundary: >= → >"},
		"select (from h where valid_from <= t order by valid_from desc limit 1) from f": {"current-version: valid_from <= t → true", "boundary: <= → <"},
		"from (select *, row_number() over () as n from h) where '2026-01-01' >= valid_from or n = 1": {
			"no-stretch: '2026-01-01' >= valid_from or n = 1 → '2026-01-01' >= valid_from",
		},
		"select case when valid_from = first_from then '1900-01-01' else valid_from end from (select *, min(valid_from) over () as first_from from h)": {
			"no-stretch: case when valid_from = first_from then '1900-01-01' else valid_from end → valid_from",
		},
		"select if(row_number() over () = 1, born, made) as valid_from, lead(made, 1, 'infinity') over (order by made) as valid_to from h": {
			"no-stretch: if(row_number() over () = 1, born, made) → made", "null-end: 'infinity' → null",
		},
		"select least(born, valid_from), case when valid_to is null then now() else valid_to end from h": {
			"no-stretch: least(born, valid_from) → valid_from", "null-end: case when valid_to is null then now() else valid_to end → valid_to",
		},
		"from f qualify row_number() over (partition by id) = 1": {"no-dedup: row_number() over (partition by id) = 1 → row_number() over (partition by id) > 0"},
		"from h right join f on t >= date_trunc('day', dbt_valid_from) and t < date_trunc('day', dbt_valid_to)": {
			"inner-join: right → inner",
			"current-version: t >= date_trunc('day', dbt_valid_from) → true; t < date_trunc('day', dbt_valid_to) → date_trunc('day', dbt_valid_to) is null",
			"boundary: < → <=",
		},
		"from f join h on tsrange(dbt_valid_from, dbt_valid_to) @> t": {"current-version: tsrange(dbt_valid_from, dbt_valid_to) @> t → dbt_valid_to is null"},
		"from f join h on t between valid_from and valid_to - 1": {
			"current-version: t between valid_from and valid_to - 1 → (valid_to - 1 is null or valid_to - 1 > current_timestamp)",
		},
		"from f join h on case when dbt_valid_to is null then true else t < dbt_valid_to end": {
			"current-version: case when dbt_valid_to is null then true else t < dbt_valid_to end → dbt_valid_to is null",
			"null-end: case when dbt_valid_to is null then true else t < dbt_valid_to end → (t < dbt_valid_to)",
			"boundary: < → <=",
		},
		"with d as (select coalesce(dbt_valid_to, now()) as till from h) select 1 from f join d as v on t < v.till": {
			"null-end: coalesce(dbt_valid_to, now()) → dbt_valid_to",
			"current-version: t < v.till → v.till = (select max(v.till) from d as v)",
			"boundary: < → <=",
		},
		"from f join h on not t < valid_from and not (t >= (valid_to))": {
			"current-version: not t < valid_from → true; not (t >= (valid_to)) → (valid_to is null or valid_to > current_timestamp)", "boundary: >= → >",
		},
		"from f join h on not (t < valid_from or valid_to <= t)": {
			"current-version: not (t < valid_from or valid_to <= t) → (valid_to is null or valid_to > current_timestamp)", "boundary: <= → <",
		},
		"select distinct on (id) * from f":                {"no-dedup: distinct on (id) → "},
		"select id, plan from f group by 1, 2 order by 1": {"no-dedup: group by 1, 2 → "},

		"select id, count(*), coalesce(ship_to, 'none') from f where amount < 5 and id in (select distinct id from g) group by all": nil,
		"from f join g on f.id = g.id and f.t < g.end_date where f.n = 1":                                                           nil,
	} {
		reading, err := lineage.NewReader(t.Context(), nil, parser).Read(&project.Rendering{Node: new(project.Node), SQL: sql})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range changes(reading) {
			var edits []string
			for _, e := range c.edits {
				edits = append(edits, reading.Statement.Text(e.Span)+" → "+e.text)
			}
			got = append(got, c.Name+": "+strings.Join(edits, "; "))
			if _, err := parser.Parse(c.applyTo(sql)); err != nil {
				t.Errorf("%s: %v", c.applyTo(sql), err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives\n%s", sql, strings.Join(got, "\n"))
		}
	}
}
