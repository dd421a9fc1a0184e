package query_test

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"asof/internal/query"
)

// The model counts time in hours, and takes a nil as NULL.
type (
	key     struct{ a, b any }
	version struct {
		key
		id       string
		from, to int
		plan     any
		isMarker bool
	}
	fact struct {
		key
		at    any
		cents int
	}
)

// open is the end of a version that has none.
const open = 1 << 30

func clock(hour int) string {
	return time.Date(2020, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime)
}

// world is a history, with each key's versions in order, and facts about it.
type world struct {
	keyColumns []string
	versions   []version
	facts      []fact
}

func drawWorld(t *rapid.T, d database) (world, *query.History) {
	w := world{keyColumns: rapid.SampledFrom([][]string{{"a"}, {"a", "b"}}).Draw(t, "key")}
	keys := []key{{1, nil}, {2, nil}, {3, nil}}
	if len(w.keyColumns) == 2 {
		keys = []key{{1, "x"}, {1, nil}, {nil, "x"}, {1, "X"}}
	}
	types := rapid.SampledFrom([]string{"date", "timestamp", "timestamptz"})
	historyType, factType := types.Draw(t, "history's times"), types.Draw(t, "facts' times")
	step := 12
	if historyType == "date" {
		step = 24
	}
	for _, k := range keys {
		at, count := step*rapid.IntRange(0, 4).Draw(t, "start"), rapid.SampledFrom([]int{0, 1, 2, 3, 4, 5, 6, 70}).Draw(t, "versions")
		for i := range count {
			v := version{key: k, id: fmt.Sprint("v", len(w.versions)), from: at, plan: rapid.SampledFrom([]any{"free", "team", "Team", nil}).Draw(t, "plan")}
			v.to, v.isMarker = at+step*rapid.IntRange(1, 2).Draw(t, "length"), i > 0 && rapid.IntRange(0, 5).Draw(t, "marker") == 5
			at = v.to + step*rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "gap")
			if i == count-1 && rapid.IntRange(0, 3).Draw(t, "closed") < 3 {
				v.to = open
			}
			w.versions = append(w.versions, v)
		}
	}
	for range rapid.IntRange(0, 40).Draw(t, "facts") {
		f := fact{key: rapid.SampledFrom(append(keys, key{9, nil}, key{})).Draw(t, "key"), cents: rapid.IntRange(-500, 99999).Draw(t, "cents")}
		if hour := 12 * rapid.IntRange(-1, 24).Draw(t, "at"); rapid.IntRange(0, 9).Draw(t, "no time") < 9 {
			if f.at = hour; factType == "date" {
				f.at = hour / 24 * 24
			}
		}
		w.facts = append(w.facts, f)
	}
	w.store(t, d, historyType, factType)
	return w, d.foreign("h", query.Layout{}, w.keyColumns...)
}

func (w world) store(t *rapid.T, d database, historyType, factType string) {
	sql := func(value any) string {
		if value == nil {
			return "null"
		}
		return fmt.Sprintf("'%v'", value)
	}
	var versions, facts []string
	openEnd := rapid.SampledFrom([]any{nil, "9999-12-31", "2999-12-31"}).Draw(t, "open end")
	for _, v := range rapid.Permutation(w.versions).Draw(t, "order") {
		var to any = clock(v.to)
		if v.to == open {
			to = openEnd
		}
		marker := map[bool]string{false: "False", true: "True"}[v.isMarker]
		versions = append(versions, fmt.Sprintf("%s, %s, %s, '%s', '%s', %s, '%s'", sql(v.a), sql(v.b), sql(v.plan), v.id, clock(v.from), sql(to), marker))
	}
	for n, f := range w.facts {
		at := "null"
		if hour, known := f.at.(int); known {
			at = sql(clock(hour))
		}
		facts = append(facts, fmt.Sprintf("%d, %s, %s, %s, %s", n, sql(f.a), sql(f.b), at, money(f.cents)))
	}
	d.table("h", "a bigint, b text, plan text, dbt_scd_id text, dbt_valid_from "+historyType+", dbt_valid_to "+historyType+", dbt_is_deleted text", versions...)
	d.table("f", "n integer, a integer, b varchar(9), happened "+factType+", amount decimal(12, 2)", facts...)
}

func money(cents int) string { return fmt.Sprintf("%.2f", float64(cents)/100) }

func (w world) of(k key) []version {
	return slices.DeleteFunc(slices.Clone(w.versions), func(v version) bool { return v.key != k })
}

// find looks at every version of the fact's key.
func (w world) find(f fact, stretch bool) (*version, string) {
	versions := w.of(f.key)
	at, hasTime := f.at.(int)
	switch {
	case f.key == key{}:
		return nil, "null_key"
	case !hasTime:
		return nil, "null_time"
	case len(versions) == 0:
		return nil, "unknown_key"
	case at < versions[0].from && stretch:
		return &versions[0], "assumed_first"
	case at < versions[0].from:
		return nil, "before_first"
	}
	for _, v := range versions {
		if v.from <= at && at < v.to && !v.isMarker {
			return &v, "matched"
		}
	}
	later := slices.IndexFunc(versions, func(v version) bool { return v.from > at })
	if later < 0 || versions[later-1].isMarker {
		return nil, "after_delete"
	}
	return nil, "in_gap"
}

// live returns the versions that are not markers. With merge, one that goes on from an equal one lengthens that.
func (w world) live(merge bool) (versions []version) {
	for _, v := range w.versions {
		switch last := len(versions) - 1; {
		case v.isMarker:
		case merge && last >= 0 && versions[last].key == v.key && versions[last].to == v.from && versions[last].plan == v.plan:
			versions[last].to = v.to
		default:
			versions = append(versions, v)
		}
	}
	return versions
}

func (w world) today(k key) any {
	for _, v := range w.of(k) {
		if v.to == open && !v.isMarker {
			return v.plan
		}
	}
	return "(deleted)"
}
