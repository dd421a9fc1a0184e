package query_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/source"
)

// TestRows has the rows written out. Its cases share one server.
func TestRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, d database) {
		for name, test := range map[string]func(*testing.T, database){
			"a customer moves":                  customerMoves,
			"each cause":                        eachCause,
			"an overlap is refused":             overlapIsRefused,
			"inclusive ends":                    inclusiveEnds,
			"instants and wall clocks":          instantsAndWallClocks,
			"keys of unlike types":              unlikeKeys,
			"one history twice":                 oneHistoryTwice,
			"floats are summed exactly":         floatsAreSummedExactly,
			"facts carry a mini-key":            factsCarryMiniKey,
			"a dimension reaches to creation":   dimensionReachesToCreation,
			"out replaces only its own":         outReplacesOnlyItsOwn,
			"out spares a current table":        outSparesCurrentTable,
			"out keeps the views over it":       outKeepsViews,
			"out replaces only its own files":   outReplacesOnlyItsOwnFiles,
			"times beyond the calendar":         timesBeyondTheCalendar,
			"today in a table that plans ahead": todayWithPlannedVersions,
			"a dimension keeps its zone":        dimensionKeepsZone,
			"made-up ids ignore the zone":       idsIgnoreZone,
			"sums at the limits":                sumsAtTheLimits,
			"facts repeat a name":               factsRepeatName,
			"files in and out":                  filesInAndOut,
		} {
			t.Run(name, func(t *testing.T) {
				d := d.in(t)
				d.exec("drop schema if exists trial cascade; create schema trial; set search_path = 'trial'")
				d.must(d.SetZone(t.Context(), "UTC"))
				test(t, d)
			})
		}
	})
}

// record makes a history as a snapshot does, from pairs of a time and the source's rows then.
func (d database) record(name, zone, columns string, runs ...string) *query.History {
	d.t.Helper()
	settings := history.Defaults()
	settings.Key, settings.Strategy, settings.Deletes = []string{"id"}, history.Check, history.Invalidate
	for i := 0; i < len(runs); i += 2 {
		at, err := history.ParseMoment(runs[i])
		d.must(err)
		_, err = history.Record(d.t.Context(), d.Session, history.Run{
			Table: engine.Relation{Name: name}, At: at, Zone: zone, Settings: settings,
			Source: history.Source{Query: "select * from (values " + runs[i+1] + ") as source (" + columns + ")"},
		})
		d.must(err)
	}
	table, err := history.Open(d.t.Context(), d.Session, engine.Relation{Name: name})
	d.must(err)
	h, err := query.Open(d.t.Context(), d.Session, table, settings)
	d.must(err)
	return h
}

func (d database) customers(zone string) *query.History {
	return d.record("customers", zone, "id, city", "2026-01-10", "(1, 'Leeds'), (2, 'Cork')", "2026-03-01", "(1, 'York'), (2, 'Cork')")
}

func joinOf(facts query.Facts, h *query.History, on ...string) query.Join {
	return query.Join{Facts: facts, Lookups: []query.Lookup{{History: h, On: on, Time: "paid"}}}
}

func customerMoves(_ *testing.T, d database) {
	h := d.customers("UTC")
	d.table("f", "n integer, customer integer, paid timestamp",
		"1, 1, '2024-02-01'", "2, 1, '2024-11-30'", "3, 1, '2026-01-10'", "4, 1, '2026-02-28 23:59:59.999999'",
		"5, 1, '2026-03-01'", "6, 1, '2026-07-01'", "7, 1, '9999-12-31'", "8, 2, '2026-03-01'")
	join := joinOf(factsOf("f"), h, "customer")
	got, _ := d.join("n city valid_from asof_match", join)
	d.expect("stretched", got,
		"1 Leeds 2026-01-10 assumed_first",
		"2 Leeds 2026-01-10 assumed_first",
		"3 Leeds 2026-01-10 matched",
		"4 Leeds 2026-01-10 matched",
		"5 York 2026-03-01 matched", // exactly on the boundary
		"6 York 2026-03-01 matched",
		"7 York 2026-03-01 matched",
		"8 Cork 2026-01-10 matched")
	join.Lookups[0].NoStretch = true
	got, _ = d.join("n city asof_match", join)
	d.expect("not stretched", got[:3], "1 - before_first", "2 - before_first", "3 Leeds matched")
}

func eachCause(_ *testing.T, d database) {
	h := d.record("h", "UTC", "id, plan", "2026-01-01", "(1, 'a'), (2, 'a'), (3, 'a')", "2026-02-01", "(3, 'a')", "2026-03-01", "(1, 'b'), (3, 'a')")
	d.table("f", "n integer, id integer, paid date", "1, 7, '2026-01-05'", "2, 8, '2026-01-05'", "3, null, '2026-01-05'", "4, 1, null",
		"5, 1, '2025-01-01'", "6, 1, '2026-02-01'", "7, 2, '2026-02-01'", "8, 1, '2026-03-01'")
	join := joinOf(factsOf("f"), h)
	join.Lookups[0].NoStretch = true
	_, tallies := d.join("n", join)
	d.expect("the report", []string{tallies[0].String()},
		"h: 1 of 8 facts matched",
		"  2 with an unknown key (unknown_key), such as 7 at 2026-01-05 and 8 at 2026-01-05",
		"  1 with a NULL key (null_key), such as NULL at 2026-01-05",
		"  1 with a NULL time (null_time), such as 1 at NULL",
		"  1 before the first version (before_first), such as 1 at 2025-01-01",
		"  1 in a gap between versions (in_gap), such as 1 at 2026-02-01",
		"  1 after a delete (after_delete), such as 2 at 2026-02-01")
}

func overlapIsRefused(t *testing.T, d database) {
	d.table("f", "n integer, id integer, paid date", "1, 1, '2026-01-05'")
	for _, second := range []string{"2, '2026-01-31', null", "2, '2026-01-01', '2026-02-01'", "2, null, '2026-01-02'"} {
		d.table("h", "id integer, valid_from date, valid_to date", "1, '2026-01-01', null", "2, '2026-01-01', '2026-02-01'", second)
		h, out := d.foreign("h", query.Layout{}, "id"), query.Stored{Relation: engine.Relation{Name: "out"}}
		_, err := joinOf(factsOf("f"), h).Run(t.Context(), out) // though no fact has that key
		d.expectError(err, "versions that overlap, so a time could have two; by id:\n  2: ")
		_, err = h.Dimension(t.Context(), query.Dimension{}, out)
		d.expectError(err, "versions that overlap")
		if _, exists, _ := query.FindEntry(t.Context(), d.Session, out.Relation); exists {
			t.Fatal("a refused command made its table")
		}
	}
	for _, none := range []string{"select * from f where id = 9", "select * from f where false", "select cast(null as integer) as id, paid from f"} {
		_, err := joinOf(query.Facts{Query: none}, d.foreign("h", query.Layout{}, "id")).Run(t.Context(), query.Stored{Relation: engine.Relation{Name: "out"}})
		d.expectError(err, "versions that overlap")
	}
	// Of these facts the engine knows the one key, and reads no other from the history.
	many := query.Facts{Query: "select * from (select id, paid from f cross join generate_series(1, 1000000) as s (i)) as many where id = 1"}
	impact := query.Impact{Facts: many, Lookup: query.Lookup{History: d.foreign("h", query.Layout{}, "id"), Time: "paid"}, By: []string{"id"}}
	_, err := impact.Run(t.Context(), report.NewSections(report.JSON, io.Discard))
	d.expectError(err, "versions that overlap")
}

func inclusiveEnds(t *testing.T, d database) {
	d.table("h", `id integer, tier text, "Start" date, "End" date, sk integer, gone boolean`,
		"1, 'a', null, '2026-01-30', 10, false", "1, 'b', '2026-01-31', '2026-01-31', 11, null", "1, 'c', '2026-02-01', '2050-01-01', 12, false",
		"2, 'x', '2026-01-01', '2050-01-01', 13, true")
	d.table("f", "n integer, id integer, paid timestamp",
		"1, 1, '2026-01-30 23:00'", "2, 1, '2026-01-31 12:00'", "3, 1, '2060-01-01'", "4, 2, '2026-05-01'", "5, 2, '2020-05-01'")
	h := d.foreign("h", query.Layout{ValidFrom: "start", ValidTo: "end", InclusiveEnd: "day", OpenEnd: "2050-01-01", VersionID: "sk", IsDeleted: "gone"}, "id")
	got, _ := d.join("n tier surrogate_key asof_match", joinOf(factsOf("f"), h))
	d.expect("the join", got, "1 a 10 matched", "2 b 11 matched", "3 c 12 matched", "4 - - after_delete", "5 - - before_first")

	at, err := history.ParseMoment("2026-01-31 18:00")
	d.must(err)
	d.expect("at", d.lines("id tier", func(out *report.Sections) error { _, err := h.At(t.Context(), at, out.Rows); return err }), "1 b")
	d.expect("diff", d.lines("change tier was", func(out *report.Sections) error {
		_, err := h.Diff(t.Context(), at, history.Moment{}, out.Rows)
		return err
	}), "changed c map[tier:b]")
	d.expect("log", d.lines("valid_to event tier", func(out *report.Sections) error {
		_, err := h.Log(t.Context(), []string{"1"}, out.Rows)
		return err
	}), "2026-01-31 new a", "2026-02-01 changed b", "- changed c")
}

func fileOf(t *testing.T, d database, name, text string) query.Facts {
	path := filepath.Join(t.TempDir(), name)
	d.must(os.WriteFile(path, []byte(text), 0o600))
	return openFile(t, d, path)
}

func openFile(t *testing.T, d database, path string) query.Facts {
	file, err := source.Open(path, nil)
	d.must(err)
	t.Cleanup(func() { d.must(file.Close()) })
	return query.Facts{Name: filepath.Base(path), File: file}
}

func instantsAndWallClocks(t *testing.T, d database) {
	h := d.customers("Asia/Tokyo") // she moves at 15:00 UTC on the day before
	d.must(d.SetZone(t.Context(), "America/New_York"))
	d.table("f", "n integer, id integer, paid timestamptz", "1, 1, '2026-02-28 14:59:59+00'", "2, 1, '2026-02-28 15:00:00+00'")
	for _, facts := range []query.Facts{
		factsOf("f"),
		fileOf(t, d, "offsets.csv", "n,id,paid\n1,1,2026-02-28T14:59:59Z\n2,1,2026-02-28T16:00:00+01:00\n"),
		fileOf(t, d, "local.csv", "n,id,paid\n1,1,2026-02-28 23:59:59\n2,1,2026-03-01 00:00:00\n"),
	} {
		got, _ := d.join("n city", joinOf(facts, h))
		d.expect(facts.Name, got, "1 Leeds", "2 York")
	}
	either := joinOf(fileOf(t, d, "either.csv", "n,id,Paid,due\n1,1,2026-02-28T14:59:59Z,\n2,1,,2026-02-28T15:00:00Z\n"), h)
	either.Lookups[0].Time = `coalesce("Paid", due)`
	got, _ := d.join("n city", either)
	d.expect("an expression", got, "1 Leeds", "2 York")

	mixed := fileOf(t, d, "mixed.csv", "n,id,paid\n1,1,2026-02-28T14:59:59Z\n2,1,2026-03-01 00:00:00\n")
	_, err := joinOf(mixed, h).Run(t.Context(), query.Stored{Relation: engine.Relation{Name: "out"}})
	d.expectError(err, "times with an offset")
}

func dimensionKeepsZone(t *testing.T, d database) {
	d.table("f", "n integer, id integer, paid timestamptz", "1, 1, '2026-02-28 14:59:59+00'", "2, 1, '2026-02-28 15:00:00+00'")
	for _, isView := range []bool{false, true} {
		_, err := d.customers("Asia/Tokyo").Dimension(t.Context(), query.Dimension{}, query.Stored{Relation: engine.Relation{Name: "dim"}, View: isView})
		d.must(err)
		d.must(d.SetZone(t.Context(), "America/New_York"))
		open := history.Open
		if isView {
			open = history.OpenView
		}
		table, err := open(t.Context(), d.Session, engine.Relation{Name: "dim"})
		d.must(err)
		dim, err := query.OpenForeign(t.Context(), d.Session, table, []string{"id"}, query.Layout{})
		d.must(err)
		got, _ := d.join("n city", joinOf(factsOf("f"), dim))
		d.expect("the join", got, "1 Leeds", "2 York")
	}
}

func idsIgnoreZone(t *testing.T, d database) {
	d.table("h", "id integer, valid_from timestamptz, valid_to timestamptz",
		"1, null, '2026-01-01 00:00:00+00'", "1, '2026-01-01 00:00:00+00', '2026-01-01 00:00:00.000001+00'", "1, '2026-01-01 00:00:00.000001+00', null")
	ids := map[string]bool{}
	for _, zone := range []string{"UTC", "Asia/Tokyo"} {
		d.must(d.SetZone(t.Context(), zone))
		_, err := d.foreign("h", query.Layout{}, "id").Dimension(t.Context(), query.Dimension{}, query.Stored{Relation: engine.Relation{Name: "dim"}})
		d.must(err)
		for _, id := range d.rows("surrogate_key", "dim") {
			ids[id] = true
		}
	}
	d.expect("the ids of three versions", []string{line(len(ids))}, "3")
}

func unlikeKeys(t *testing.T, d database) {
	h := d.customers("UTC")
	d.table("f", "n integer, id text, paid date", "1, '2', '2026-02-01'", "2, 'guest', '2026-02-01'")
	for _, facts := range []query.Facts{factsOf("f"), fileOf(t, d, "f.csv", "n,id,paid\n1,2,2026-02-01\n2,guest,2026-02-01\n")} {
		got, _ := d.join("n city asof_match", joinOf(facts, h))
		d.expect(facts.Name, got, "1 Cork matched", "2 - unknown_key")
	}
	codes := d.record("codes", "UTC", "id, city", "2026-01-01", "('1.1', 'a'), ('1.10', 'b'), ('007', 'c'), ('7', 'd')")
	got, _ := d.join("city", joinOf(fileOf(t, d, "codes.csv", "id,paid\n1.10,2026-02-01\n007,2026-02-01\n7,2026-02-01\n"), codes))
	d.expect("codes", got, "b", "c", "d")
}

func oneHistoryTwice(_ *testing.T, d database) {
	h := d.customers("UTC")
	d.table("f", "n integer, sender_id integer, receiver_id integer, paid date", "1, 1, 2, '2026-02-01'", "2, 3, 1, '2026-03-01'")
	got, tallies := d.join("n sender_city receiver_city sender_asof_match receiver_valid_from", query.Join{Facts: factsOf("f"), Lookups: []query.Lookup{
		{History: h, On: []string{"sender_id"}, Time: "paid"}, {History: h, On: []string{"receiver_id"}, Time: "paid"},
	}})
	d.expect("the join", got, "1 Leeds Cork matched 2026-01-10", "2 - York unknown_key 2026-03-01")
	d.expect("unmatched", []string{line(tallies[0].Sum(query.Causes()...), tallies[1].Sum(query.Causes()...))}, "1 0")
}

func floatsAreSummedExactly(t *testing.T, d database) {
	h := d.customers("UTC")
	d.table("f", "n integer, id integer, paid date, amount double precision",
		"1, 1, '2026-02-01', 0.1", "2, 1, '2026-02-01', 0.2", "3, 2, '2026-02-01', 123456789012.01", "4, 1, '2026-04-01', null")
	got := d.lines("kind value at_the_time today", func(out *report.Sections) error {
		_, err := query.Impact{Facts: factsOf("f"), Lookup: query.Lookup{History: h, Time: "paid"}, By: []string{"city"}, Sum: "amount"}.Run(t.Context(), out)
		return err
	})
	d.expect("the impact", got,
		"value Cork 123456789012.01 123456789012.01", "value Leeds 0.3 0", "value York 0 0.3", "total - 123456789012.31 123456789012.31", "flow Leeds - -")
}

func factsCarryMiniKey(t *testing.T, d database) {
	h := d.record("h", "UTC", "id, tier, note, age",
		"2026-01-01", "(1, 'a', 'bc', 31), (2, 'ab', 'c', 38), (3, null, '-', 30), (4, '-', null, 30)",
		"2026-02-01", "(1, 'a', 'bc', 39), (2, 'ab', 'c', 40), (3, null, '-', 30), (4, '-', null, 30)")
	rows, err := h.MiniDimension(t.Context(), []string{"tier,note", "decade=age - age % 10"}, "", query.Stored{Relation: engine.Relation{Name: "mini"}})
	d.must(err)
	d.expect("the combinations", append(d.rows("n", "(select count(distinct mini_key) as n from mini) as counted"), line(rows)), "5", "5")

	d.table("f", "n integer, id integer, paid date", "1, 2, '2026-01-15'", "2, 2, '2026-02-15'", "3, 3, '2026-02-15'")
	join := joinOf(factsOf("f"), h)
	join.Mini = []string{"decade=age - age % 10", "note", "tier"}
	_, err = join.Run(t.Context(), query.Stored{Relation: engine.Relation{Name: "fct"}})
	d.must(err)
	d.expect("the facts", d.rows("n tier note decade", "fct join mini using (mini_key) order by n"), "1 ab c 30", "2 ab c 40", "3 - - 30")
}

func dimensionReachesToCreation(t *testing.T, d database) {
	const first = "(1, 'a', date '2024-05-01'), (2, 'a', null), (3, 'a', date '2026-06-01')"
	h := d.record("h", "UTC", "id, plan, born", "2026-01-01", first)
	_, err := h.Dimension(t.Context(), query.Dimension{CreatedAt: "born", SurrogateKey: "sk"}, query.Stored{Relation: engine.Relation{Name: "dim"}, View: true})
	d.must(err)
	keys := d.rows("sk", "dim order by id")
	d.record("h", "UTC", "id, plan, born", "2026-02-01", "(0, 'a', null), (1, 'b', date '2024-05-01'), (2, 'a', null), (3, 'a', date '2026-06-01')")
	d.expect("the view", d.rows("id plan valid_from valid_to is_current version_number is_stretched", "dim order by id, version_number"),
		"0 a 1900-01-01 9999-12-31 true 1 true",
		"1 a 2024-05-01 2026-02-01 false 1 true",
		"1 b 2026-02-01 9999-12-31 true 2 false",
		"2 a 1900-01-01 9999-12-31 true 1 true",
		"3 a 2026-01-01 9999-12-31 true 1 false")
	d.expect("the surrogate keys", d.rows("sk", "dim where id > 0 and version_number = 1 order by id"), keys...)

	d.exec("update h set dbt_valid_to = '2026-02-02' where dbt_valid_to is not null")
	var rows int
	d.expectError(engine.Scan(t.Context(), d.Session, "select count(*) from dim", &rows), "versions overlap for the key 1")
}

func outReplacesOnlyItsOwn(t *testing.T, d database) {
	h := d.customers("UTC")
	d.record("other", "UTC", "id", "2026-01-01", "(1)")
	d.table("f", "n integer, id integer, paid date", "1, 1, '2026-02-01'")
	d.exec("create table by_dbt as select * from customers; create view theirs as select 1 as n")
	write := func(from, name string, replace bool) error {
		_, err := joinOf(factsOf(from), h).Run(t.Context(), query.Stored{
			Relation: engine.Relation{Name: name}, Replace: replace, Snapshots: []engine.Relation{{Schema: "trial", Name: "to_come"}},
		})
		return err
	}
	for _, name := range []string{"customers", "OTHER", "by_dbt", "to_come"} {
		d.expectError(write("f", name, true), "would replace the history")
	}
	d.expectError(write("f", history.Ledger.Of("customers"), true), "is kept for")
	d.expectError(write("f", strings.Repeat("long", 16), false), "at most 63")
	d.expectError(write("f", "theirs", false), "add --replace")
	d.expectError(write("f", "f", false), "add --replace")
	d.must(write("f", "theirs", true))
	d.must(write("theirs", "theirs", false))
	d.expect("what was made twice", d.rows("n city customers_city", "theirs"), "1 Leeds Leeds")

	d.exec("create view broken as select n, id, cast(cast(n as varchar) || 'x' as date) as paid from f")
	d.expectError(write("broken", "theirs", false), "the join failed")
	d.expect("after a failure", d.rows("n customers_city", "theirs"), "1 Leeds")
}

func outSparesCurrentTable(t *testing.T, d database) {
	h := d.customers("UTC")
	settings := history.Defaults()
	settings.Key, settings.Strategy, settings.CurrentTable = []string{"id"}, history.Check, "other_now"
	_, err := history.Record(t.Context(), d.Session, history.Run{
		Table: engine.Relation{Name: "other"}, Settings: settings, Source: history.Source{Query: "select 7 as id"},
	})
	d.must(err)
	for _, place := range []engine.Relation{{Name: "OTHER_NOW"}, {Schema: "trial", Name: "other_now"}, {Name: "to_come"}} {
		out := query.Stored{Relation: place, Replace: true, CurrentTables: []engine.Relation{{Schema: "trial", Name: "to_come"}}}
		_, err = h.Dimension(t.Context(), query.Dimension{}, out)
		d.expectError(err, "the current table")
	}
	d.expect("the current table", d.rows("id", "other_now"), "7")
}

func outKeepsViews(t *testing.T, d database) {
	out := query.Stored{Relation: engine.Relation{Name: "dim"}}
	_, err := d.customers("UTC").Dimension(t.Context(), query.Dimension{}, out)
	d.must(err)
	d.exec("create view live as select id, city from dim where is_current; create view cities as select city from live")
	_, err = d.record("customers", "UTC", "id, city", "2026-04-01", "(1, 'Hull'), (2, 'Cork')").Dimension(t.Context(), query.Dimension{}, out)
	d.must(err)
	d.expect("the view", d.rows("city", "cities order by city"), "Cork", "Hull")
}

func outReplacesOnlyItsOwnFiles(t *testing.T, d database) {
	h, folder := d.customers("UTC"), t.TempDir()
	d.table("f", "n integer, id integer, paid date", "1, 1, '2026-02-01'")
	const theirs = "id,city\n1,Leeds\n"
	for _, name := range []string{"out.parquet", "out.json", "out [1].CSV"} {
		out := query.File{Path: filepath.Join(folder, name)}
		d.must(os.WriteFile(out.Path, []byte(theirs), 0o600))
		_, err := joinOf(factsOf("f"), h).Run(t.Context(), out)
		d.expectError(err, "add --replace")
		left, err := os.ReadFile(out.Path)
		d.must(err)
		d.expect("after a refusal", []string{string(left)}, theirs)

		_, err = joinOf(query.Facts{Query: "select * from f where false"}, h).Run(t.Context(), query.File{Path: out.Path, Replace: true})
		d.must(err)
		_, err = h.Dimension(t.Context(), query.Dimension{}, out)
		d.must(err)
		_, err = h.MiniDimension(t.Context(), []string{"city"}, "", out)
		d.must(err)
		for range 2 {
			_, err = joinOf(factsOf("f"), h).Run(t.Context(), out)
			d.must(err)
		}
	}
}

func timesBeyondTheCalendar(_ *testing.T, d database) {
	h := d.customers("UTC")
	d.table("f", "n integer, id integer, paid timestamp", "1, 1, 'infinity'", "2, 1, '-infinity'", "3, 1, '9999-12-31 23:59:59.999999'", "4, 1, '0001-01-01'")
	got, _ := d.join("n asof_match", joinOf(factsOf("f"), h))
	d.expect("the join", got, "1 null_time", "2 null_time", "3 null_time", "4 assumed_first")
}

func todayWithPlannedVersions(t *testing.T, d database) {
	d.table("prices", "id integer, tier text, valid_from date, valid_to date",
		"1, 'old', '2020-01-01', '2021-01-01'", "1, 'now', '2021-01-01', '2090-01-01'", "1, 'planned', '2090-01-01', null",
		"2, 'until', '2020-01-01', '2095-01-01'", "3, 'ended', '2020-01-01', '2021-01-01'", "3, 'empty', '2090-01-01', '2090-01-01'")
	d.table("f", "n integer, id integer, paid date", "1, 1, '2020-06-01'", "2, 2, '2020-06-01'", "3, 3, '2020-06-01'")
	impact := query.Impact{Facts: factsOf("f"), Lookup: query.Lookup{History: d.foreign("prices", query.Layout{}, "id"), Time: "paid"}, By: []string{"tier"}}
	got := d.lines("kind value reported_under today", func(out *report.Sections) error { _, err := impact.Run(t.Context(), out); return err })
	d.expect("the impact", sorted(got), "flow ended (deleted) -", "flow old now -", "total - - 3",
		"value (deleted) - 1", "value ended - 0", "value now - 1", "value old - 0", "value until - 1")

	got = d.lines("kind value moved_to stays ongoing", func(out *report.Sections) error { return impact.Lookup.History.Stays(t.Context(), impact.By, out) })
	d.expect("the stays", sorted(got), "move ended (deleted) 1 -", "move old now 1 -", "value ended - 1 0", "value now - 1 1", "value old - 1 0", "value until - 1 1")
	for key, want := range map[string]string{"1": "", "2": "2 is to end at 2095-01-01"} {
		remark, err := impact.Lookup.History.Log(t.Context(), []string{key}, report.NewRows(report.JSON, io.Discard))
		d.must(err)
		d.expect("the remark", []string{remark}, want)
	}
}

func sumsAtTheLimits(t *testing.T, d database) {
	impact := query.Impact{Facts: factsOf("f"), Lookup: query.Lookup{History: d.customers("UTC"), Time: "paid"}, By: []string{"city"}, Sum: "amount"}
	run := func(out *report.Sections) error { _, err := impact.Run(t.Context(), out); return err }
	for _, amount := range []string{"nan", "-infinity", "1e30"} {
		d.table("f", "n integer, id integer, paid date, amount double precision", "1, 1, '2026-02-01', '"+amount+"'")
		d.expectError(run(report.NewSections(report.JSON, io.Discard)), "has no exact sum")
	}
	const large = "9999999999999999999.000000000000000001"
	d.table("f", "n integer, id integer, paid date, amount decimal(38, 18)", "1, 1, '2026-02-01', "+large)
	d.expect("the total", d.lines("kind misplaced misplaced_percent", run)[2:3], "total "+large+" 100.00")
}

func factsRepeatName(t *testing.T, d database) {
	join := joinOf(query.Facts{Name: "the query", Query: "select 1 as id, date '2026-02-01' as paid, 1 as x, 2 as x"}, d.customers("UTC"))
	if d.Name() == "duckdb" { // which numbers them
		got, _ := d.join("x x_1", join)
		d.expect("the join", got, "1 2")
		return
	}
	_, err := join.Run(t.Context(), query.Stored{Relation: engine.Relation{Name: "out"}})
	d.expectError(err, `the query: two columns are named "x"`)
}

func filesInAndOut(t *testing.T, d database) {
	h := d.customers("UTC")
	folder := t.TempDir()
	for _, name := range []string{"out.parquet", "out.json", "out.csv"} {
		facts := fileOf(t, d, "f.csv", "Payments\n\nN;ID;Paid;Amount;Note\n1;1;28.02.2026;1.234,50;=1+1\n2;1;01.03.2026;7,00;\n")
		path := filepath.Join(folder, name)
		_, err := joinOf(facts, h).Run(t.Context(), query.File{Path: path})
		d.must(err)
		got, _ := d.join("N paid city customers_city", joinOf(openFile(t, d, path), h))
		d.expect(name, sorted(got), "1 2026-02-28 Leeds Leeds", "2 2026-03-01 York York")
	}
	written, err := os.ReadFile(filepath.Join(folder, "out.csv"))
	d.must(err)
	if entries, _ := os.ReadDir(folder); len(entries) != 3 || !strings.Contains(string(written), ",1234.50,'=1+1,Leeds,") {
		t.Fatalf("the folder has %v, and the CSV file:\n%s", entries, written)
	}
}
