package query_test

import (
	"database/sql"
	"fmt"
	"testing"

	"asof/internal/history"
	"asof/internal/query"
	"asof/internal/report"
)

func (d database) shops() *query.History {
	d.table("shops", `region text, id integer, "it's name" text, fee decimal(9, 2), opened date, valid_from timestamp, valid_to timestamp`,
		`'EU', 1, 'Café 100%', 10, '2020-01-05', '2026-01-01', '2026-02-01'`,
		`'EU', 1, 'Bistro', 1200.5, '2020-01-05', '2026-02-01', null`,
		`'EU', 2, '<b>O''Neil', null, '2021-06-01', '2026-01-01', '2026-02-01'`,
		`'EU', 2, '<b>O''Neil', 7, '2021-06-01', '2026-03-01', null`,
		`null, 3, '', 10, null, '2026-01-01', null`,
		`'US', 1, 'bistro two', 5, '2022-01-01', '2026-02-01', null`)
	return d.foreign("shops", query.Layout{}, "region", "id")
}

func (d database) moment(text string) history.Moment {
	moment, err := history.ParseMoment(text)
	d.must(err)
	return moment
}

func TestViewsFilterSortAndPage(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, d database) {
		h, name := d.shops(), "it's name"
		listed := func(view query.View, page query.Page) []string {
			listing, err := h.List(d.t.Context(), view, page)
			d.must(err)
			var keys [][]string
			for _, row := range listing.Rows {
				keys = append(keys, row.Key)
			}
			return []string{fmt.Sprint(keys, " of ", listing.Total)}
		}
		all := query.Page{Size: 10}
		for _, c := range [][3]string{
			{name, "BISTRO", "[[EU 1] [US 1]] of 2"}, {name, "=bistro", "[[EU 1]] of 1"}, {name, "=", "[[NULL 3]] of 1"},
			{name, "<b>o'", "[[EU 2]] of 1"}, {name, "%", "[] of 0"}, {name, "') or true --\x00\xff\\", "[] of 0"},
			{"region", "!=eu", "[[US 1] [NULL 3]] of 2"}, {"fee", "> 1,000", "[[EU 1]] of 1"}, {"fee", "10", "[[NULL 3]] of 1"},
			{"fee", "<=-1", "[] of 0"}, {"opened", "2021", "[[EU 2]] of 1"}, {"opened", ">=2021-06-01", "[[EU 2] [US 1]] of 2"},
		} {
			d.expect(c[0]+" "+c[1], listed(query.View{Filters: map[string]string{c[0]: c[1]}}, all), c[2])
		}
		january := d.moment("2026-01-15")
		d.expect("a search", listed(query.View{At: january, Search: "0%"}, all), "[[EU 1]] of 1")
		d.expect("NULL comes last", listed(query.View{At: january, Sort: "fee", Descending: true}, all), "[[EU 1] [NULL 3] [EU 2]] of 3")
		d.expect("a full page", listed(query.View{}, query.Page{Skip: 1, Size: 2}), "[[EU 2] [US 1]] of 4")
		d.expect("past the end", listed(query.View{}, query.Page{Skip: 8, Size: 2}), "[] of 4")
		d.expect("all rows", d.lines("id fee", func(out *report.Sections) error {
			return h.StreamView(d.t.Context(), query.View{Sort: "fee", Search: "bistro"}, out)
		}), "1 5.00", "1 1200.50")

		for want, view := range map[string]query.View{
			"no column \"fee + 1\"": {Sort: "fee + 1"},
			"no column \"true\"":    {Filters: map[string]string{"true": "x"}},
			"holds numbers":         {Filters: map[string]string{"fee": "1 or true"}},
			"is not a time":         {Filters: map[string]string{"opened": ">now()"}},
		} {
			_, err := h.List(d.t.Context(), view, all)
			d.expectError(err, want)
		}
	})
}

func TestSearchVersionsAndComparisons(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, d database) {
		h, ctx := d.shops(), d.t.Context()
		for text, want := range map[string]string{"café": "[EU 1] 2026-02-01;", "neil": "[EU 2] ;", "us, 1": "[US 1] ;", "none": ""} {
			matches, _, err := h.Search(ctx, text)
			d.must(err)
			found := ""
			for _, match := range matches {
				found += fmt.Sprint(match.Key, " ", match.Until.String, ";")
			}
			d.expect(text, []string{found}, want)
		}

		versions, err := h.Versions(ctx, []string{"EU", "2"})
		d.must(err)
		var lines []string
		for _, v := range versions {
			lines = append(lines, line(v.Event, history.FormatTime(v.From), v.To.IsZero(), v.Cells[3].String))
		}
		d.expect("versions", lines, "new 2026-01-01 false", "returned 2026-03-01 true 7.00")

		fee := func(cells []sql.NullString) string { return "(" + cells[3].String + ")" }
		compared := func(c query.Comparison, page query.Page) []string {
			c.From, c.To = d.moment("2026-01-15"), d.moment("2026-02-15")
			found, err := h.Compare(ctx, c, page)
			d.must(err)
			d.expect("counts", []string{line(found.Added, found.Changed, found.Deleted, found.ByColumn)}, "1 1 1 [0 0 1 1 0]")
			var lines []string
			for _, change := range found.Changes {
				lines = append(lines, line(change.Kind, change.Key, fee(change.Before), fee(change.After)))
			}
			return lines
		}
		d.expect("a page", compared(query.Comparison{}, query.Page{Skip: 1, Size: 5}), "deleted [EU 2] () ()", "added [US 1] () (5.00)")
		d.expect("a kind", compared(query.Comparison{Only: "deleted"}, query.Page{Size: 5}), "deleted [EU 2] () ()")
		d.expect("a column", compared(query.Comparison{Column: "fee"}, query.Page{Size: 5}), "changed [EU 1] (10.00) (1200.50)")
		d.expect("keys once", d.lines("change region id", func(out *report.Sections) error {
			return h.StreamComparison(ctx, query.Comparison{From: d.moment("2026-01-15"), To: d.moment("2026-02-15")}, out)
		}), "changed EU 1", "deleted EU 2", "added US 1")
	})
}

// On PostgreSQL, both sides of such a table do not fit in one row.
func TestAWideComparisonHasPagesAndFilters(t *testing.T) {
	onEachEngine(t, func(t *testing.T, d database) {
		if d.Name() == "duckdb" {
			t.Skip("DuckDB has no such limit, and takes seconds to plan this")
		}
		filler := ""
		for i := range 850 {
			filler += fmt.Sprint(", 0 as c", i)
		}
		d.exec("create table wide as select id, plan" + filler + ", cast(since as date) as valid_from, cast(until as date) as valid_to from (values " +
			"(1, 'a', '2020-01-01', '2021-01-01'), (2, 'a', '2020-01-01', '2021-01-01'), (2, 'b', '2021-01-01', null), (3, 'c', '2021-01-01', null), " +
			"(4, 'd', '2021-01-01', null)) as t (id, plan, since, until)")
		h, from := d.foreign("wide", query.Layout{}, "id"), d.moment("2020-06-01")
		found, err := h.Compare(d.t.Context(), query.Comparison{From: from}, query.Page{Skip: 1, Size: 2})
		d.must(err)
		var lines []string
		for _, change := range found.Changes {
			lines = append(lines, line(change.Kind, change.Key, change.Before[1].String+">"+change.After[1].String))
		}
		d.expect("a page", lines, "changed [2] a>b", "added [3] >c")
		d.expect("a kind", d.lines("change id", func(out *report.Sections) error {
			return h.StreamComparison(d.t.Context(), query.Comparison{From: from, Only: "added"}, out)
		}), "added 3", "added 4")
	})
}
