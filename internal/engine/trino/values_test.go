package trino_test

import (
	"strings"
	"testing"
	"time"

	"asof/internal/engine"
	"asof/internal/health"
	"asof/internal/history"
)

func TestAddMicroseconds(t *testing.T) {
	s := newSite(t)
	add := func(time string, kind engine.Kind, count string) string {
		return "select cast(" + s.session.AddMicroseconds("timestamp '"+time+"'", engine.Type{Kind: kind, Scale: 6}, count) + " as varchar)"
	}
	s.expect(add("2025-12-31 23:59:59.999999", engine.Timestamp, "1"), "2026-01-01 00:00:00.000000")
	s.expect(add("2026-01-01 00:00:00", engine.Timestamp, "-2000001"), "2025-12-31 23:59:57.999999")
	s.expect(add("1969-12-31 23:59:59.5", engine.Timestamp, "7"), "1969-12-31 23:59:59.500007")
	s.expect(add("2026-03-29 01:59:59.999999 Europe/Paris", engine.TimestampTZ, "1"), "2026-03-29 01:00:00.000000 UTC")
}

// TestTypes records each type that Iceberg has or that widens into one, in a table that keeps instants.
func TestTypes(t *testing.T) {
	s := newSite(t)
	s.settings.Key, s.settings.UpdatedAt = []string{"id", "since"}, "changed"
	record := func(at string, price string) {
		moment, err := history.ParseMoment(at)
		s.must(err)
		_, err = history.Record(t.Context(), s.session, history.Run{Table: engine.Relation{Name: "h"}, Settings: s.settings, At: moment, Zone: "Asia/Tokyo", Source: history.Source{
			Query: `select tinyint '1' as id, timestamp '2020-01-01 09:00 Asia/Tokyo' as since, timestamp '2026-01-01 00:00:00.123 Europe/Paris' as changed,
				cast('a' as char(2)) as code, time '10:00:00' as opens, x'ff' as bytes, uuid '12151fd2-7586-11e9-8f9e-2a86e4085a59' as tag, null as nothing,
				array[smallint '1', null] as list, cast(row('x') as row(name varchar(3))) as fields, map(array['k'], array[1]) as pairs, ` + price + " as price",
		}})
		s.must(err)
	}
	record("2026-02-01", "1.5")
	record("2026-03-01", "1.5")
	record("2026-04-01", "1.25")
	s.expect("select format('%s@%s', price, to_iso8601(dbt_valid_from)) from h", "1.25@2026-03-31T15:00:00.000000Z 1.50@2025-12-31T23:00:00.123000Z")
}

func TestCompactionIsAdvised(t *testing.T) {
	s := newSite(t)
	s.mustRecord(1, january)
	advice := func() (messages string) {
		table, err := history.Open(t.Context(), s.session, engine.Relation{Name: "h"})
		s.must(err)
		h := &health.Health{Now: time.Now()}
		s.must(h.ReadTable(t.Context(), s.session, table, s.settings))
		for _, concern := range h.Concerns {
			messages += concern.Message
		}
		return messages
	}
	// A partition has a file of its own, so one statement leaves as many as a hundred runs would.
	_, err := s.session.Exec(t.Context(), "alter table h set properties partitioning = array['id']; "+
		"insert into h (id) select id from unnest(sequence(11, 109)) as t (id); alter table h set properties partitioning = array[]")
	s.must(err)
	_, statement, isAdvised := strings.Cut(advice(), "merge them with: ")
	if !isAdvised {
		t.Fatal("no compaction is advised")
	}
	_, err = s.session.Exec(t.Context(), statement)
	s.must(err)
	if again := advice(); again != "" {
		t.Errorf("after it: %s", again)
	}
}

func TestKeysThatCannotBeMatched(t *testing.T) {
	s := newSite(t)
	for key, want := range map[string]string{"nan()": "a key is NaN", "x'ff'": "which is varbinary", "array[1]": "which is array"} {
		if _, err := s.record(s.session, 1, "("+key+", 'free', 'a')"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the key %s gave %v", key, err)
		}
	}
	s.expect("show tables", "")
}
