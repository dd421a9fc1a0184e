package sqltree

import (
	"slices"
	"testing"
)

func newParser(tb testing.TB) *Parser {
	tb.Helper()
	parser, err := Open(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := parser.Close(); err != nil {
			tb.Error(err)
		}
	})
	return parser
}

func parse(t *testing.T, parser *Parser, sql string) *Statement {
	t.Helper()
	statement, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return statement
}

func TestSpanFindsAnExpressionWhole(t *testing.T) {
	parser := newParser(t)
	for _, expression := range []string{
		"a.b", `"A ) b"."c"`, "coalesce(a, timestamp '9999-12-31')", "(a + b) * (c + d)", "a::decimal(9, 2)", "a::timestamp with time zone",
		"cast(coalesce(a, b) as date)", "a is not null", "a < b or b is null", "a - interval 1 day", "not a", "a not in (1, 2)",
		"case when a then 'x)' else $$ ( $$ end", "row_number() over (partition by a order by b desc) = 1", "lead(a, 1, b) over w",
		"a between b and /* ) /* ( */ */ c", "(select max(b) from u) > a", "'é' || a", "count(*) filter (where a)", "a at time zone 'UTC'",
	} {
		s := parse(t, parser, "select 'naïve\u00a0' as x,\u00a0 -- it's (\n "+expression+" as y, 2 from t window w as (order by a)")
		if got := s.Source(s.Query.Items[1]); got != expression {
			t.Errorf("got %q for %q", got, expression)
		}
	}
}

func TestClausesAndFromItems(t *testing.T) {
	s := parse(t, newParser(t), `select distinct on (k) extract(year from d), a is distinct from b, t.order as limit
from (select 1 from u where x) as t left outer join v on left(t.a, 1) = v.a asof join "w" using (k), z where y group by 1 order by 2`)
	var got []string
	for _, item := range s.FromItems(s.Query) {
		got = append(got, s.Text(item.Source), s.Text(item.Whole))
	}
	got = append(got, s.Text(s.Distinct(s.Query)), s.Text(s.Clause(s.Query, "where")), s.Text(s.Clause(s.Query, "group")), s.Text(s.Clause(s.Query, "having")))
	want := []string{
		"(select 1 from u where x) as t", "(select 1 from u where x) as t", "v", "left outer join v on left(t.a, 1) = v.a",
		`"w"`, `asof join "w" using (k)`, "z", ", z", "distinct on (k)", "where y", "group by 1", "",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzSpans takes apart whatever parses. No span may reach outside the text.
func FuzzSpans(f *testing.F) {
	f.Add("with recursive a (n) as not materialized (with b as (select 1) from b), c as (select distinct x from a left join b on e'\\'' = $t$;$t$) select max(x) over (order by 1) from c where x < 1;")
	f.Add("from t")
	f.Add("values (1)")
	f.Add("(select 1) union (select 2) /* end */")
	parser := newParser(f)
	f.Fuzz(func(t *testing.T, sql string) {
		for _, token := range tokenize(sql) {
			if !token.Found() || token.End > len(sql) {
				t.Fatalf("a token at %v", token.Span)
			}
		}
		s, err := parser.Parse(sql)
		if err != nil {
			return
		}
		spans := []Span{s.Whole(), s.Distinct(s.Query), s.Clause(s.Query, "where")}
		for _, with := range s.Withs() {
			for _, cte := range with.CTEs {
				spans = append(spans, cte.Body, s.After(cte.Whole, with.Scope))
			}
		}
		for _, item := range s.FromItems(s.Query) {
			spans = append(spans, item.Source, item.Whole)
		}
		for _, e := range append(s.Query.Where.All(), s.Query.Items...) {
			spans = append(spans, s.Span(e), s.Operator(e))
		}
		for _, span := range spans {
			if span.Start > span.End || span.End > len(sql) {
				t.Fatalf("a span at %v", span)
			}
		}
	})
}
