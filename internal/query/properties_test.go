package query_test

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"asof/internal/query"
	"asof/internal/report"
)

// TestMain fixes one seed. -rapid.seed and -rapid.checks search further.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25") // the command line is read later, and wins
	m.Run()
}

func TestAgainstModel(t *testing.T) {
	onEachEngine(t, func(t *testing.T, d database) {
		rapid.Check(t, func(t *rapid.T) {
			d := d.in(t)
			w, h := drawWorld(t, d)
			lookup := query.Lookup{History: h, Time: "happened", NoStretch: rapid.Bool().Draw(t, "no stretch")}
			checkJoin(d, w, lookup)
			checkImpact(d, w, lookup)
			checkDimension(d, w, h, rapid.Bool().Draw(t, "merge"))
			checkStays(d, w, h)
		})
	})
}

func checkJoin(d database, w world, lookup query.Lookup) {
	var want []string
	counts := map[string]int64{}
	for n, f := range w.facts {
		v, match := w.find(f, !lookup.NoStretch)
		if counts[match]++; v == nil {
			want = append(want, line(n, nil, nil, nil, match))
		} else {
			want = append(want, line(n, v.plan, v.id, clock(v.from), match))
		}
	}
	got, tallies := d.join("n plan surrogate_key valid_from asof_match", query.Join{Facts: factsOf("f"), Lookups: []query.Lookup{lookup}})
	d.expect("the join", got, want...)
	if !maps.Equal(tallies[0].Counts, counts) {
		d.t.Fatalf("the tally is %v, want %v", tallies[0].Counts, counts)
	}
}

func checkImpact(d database, w world, lookup query.Lookup) {
	type sums struct{ then, today, misplaced, misplacedFacts int }
	total, values, flows := &sums{}, map[any]*sums{}, map[[2]any]*sums{}
	for _, f := range w.facts {
		var then, today any = "(unmatched)", "(unmatched)"
		if v, _ := w.find(f, !lookup.NoStretch); v != nil {
			then, today = v.plan, w.today(f.key)
		}
		for _, s := range []*sums{entry(values, then), total} {
			s.then += f.cents
		}
		for _, s := range []*sums{entry(values, today), total} {
			s.today += f.cents
		}
		if then != today {
			for _, s := range []*sums{values[then], total, entry(flows, [2]any{then, today})} {
				s.misplaced, s.misplacedFacts = s.misplaced+f.cents, s.misplacedFacts+1
			}
		}
	}
	want := []string{line("total", nil, nil, total.then, total.today, total.misplaced, total.misplacedFacts)}
	for value, s := range values {
		want = append(want, line("value", value, nil, s.then, s.today, s.misplaced, s.misplacedFacts))
	}
	for flow, s := range flows {
		want = append(want, line("flow", flow[0], flow[1], nil, nil, s.misplaced, s.misplacedFacts))
	}
	got := d.lines("kind value reported_under at_the_time today misplaced misplaced_facts", func(out *report.Sections) error {
		_, err := query.Impact{Facts: factsOf("f"), Lookup: lookup, By: []string{"plan"}, Sum: "cast(amount * 100 as bigint)"}.Run(d.t.Context(), out)
		return err
	})
	d.expect("the impact", sorted(got), sorted(want)...)
}

func checkDimension(d database, w world, h *query.History, merge bool) {
	var want []string
	numbers := map[key]int{}
	for _, v := range w.live(merge) {
		from, to := clock(v.from), clock(v.to)
		if numbers[v.key]++; numbers[v.key] == 1 {
			from = "1900-01-01"
		}
		if v.to == open {
			to = "9999-12-31"
		}
		want = append(want, line(v.id, v.a, v.plan, from, to, v.to == open, numbers[v.key], numbers[v.key] == 1))
	}
	got := d.lines("surrogate_key a plan valid_from valid_to is_current version_number is_stretched", func(out *report.Sections) error {
		_, err := h.Dimension(d.t.Context(), query.Dimension{Columns: []string{"plan"}, Merge: merge}, query.Printed{Rows: out.Rows})
		return err
	})
	d.expect("the dimension", sorted(got), sorted(want)...)
}

func checkStays(d database, w world, h *query.History) {
	type lengths struct {
		stays   int
		longest any
	}
	found := map[string]*lengths{}
	note := func(name string, v version) {
		l := entry(found, name)
		longest, _ := l.longest.(int)
		if l.stays++; v.to != open {
			l.longest = max(longest, 3600*(v.to-v.from))
		}
	}
	stays := w.live(true)
	for i, v := range stays {
		note(line("value", v.plan, nil), v)
		hasNext := i+1 < len(stays) && stays[i+1].key == v.key
		switch {
		case hasNext && stays[i+1].from == v.to:
			note(line("move", v.plan, stays[i+1].plan), v)
			continue
		case v.to != open:
			note(line("move", v.plan, "(deleted)"), v)
		}
		if hasNext {
			note(line("move", "(deleted)", stays[i+1].plan), version{to: open})
		}
	}
	var want []string
	for name, l := range found {
		want = append(want, line(name, l.stays, l.longest))
	}
	got := d.lines("kind value moved_to stays longest_seconds", func(out *report.Sections) error {
		return h.Stays(d.t.Context(), []string{"plan"}, out)
	})
	d.expect("the stays", sorted(got), sorted(want)...)
}

func entry[K comparable, V any](m map[K]*V, k K) *V {
	if m[k] == nil {
		m[k] = new(V)
	}
	return m[k]
}

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }
