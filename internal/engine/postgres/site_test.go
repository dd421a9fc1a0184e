package postgres_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/engine/postgres/pgtest"
	"asof/internal/history"
)

// site is one test's database, in which the table history follows the table source.
type site struct {
	*testing.T
	server   *pgtest.Server
	database string
	session  engine.Session
	settings history.Settings
	table    engine.Relation
}

func TestOnServer(t *testing.T) {
	server := pgtest.Start(t)
	for name, test := range map[string]func(*site){
		"runs that start together":         runsTogether,
		"a reader during a run":            readerDuringRun,
		"a lock that is held too long":     lockTimeout,
		"every type":                       everyType,
		"collations":                       collations,
		"a partitioned history":            partitioned,
		"views on a column that widens":    dependentViews,
		"indexes":                          indexes,
		"a role with few rights":           fewRights,
		"columns that differ only in case": caseOfColumns,
		"a time zone given as an offset":   zoneAsOffset,
		"a name in another letter case":    lockInOtherCase,
		"unusual settings":                 unusualSettings,
	} {
		t.Run(name, func(t *testing.T) {
			database, err := server.NewDatabase(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			s := &site{T: t, server: server, database: database, settings: history.Defaults(), table: engine.Relation{Name: "history"}}
			s.settings.Key, s.settings.Strategy, s.settings.Deletes = []string{"id"}, history.Check, history.Invalidate
			s.session = s.connect(postgres.Options{})
			test(s)
		})
	}
}

func (s *site) connect(options postgres.Options) engine.Session {
	s.Helper()
	session, err := open(s.T, s.server.URL(s.database), options).Session(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		if err := session.Close(); err != nil {
			s.Error(err)
		}
	})
	return session
}

func (s *site) exec(statements string) {
	s.Helper()
	if _, err := s.session.Exec(s.Context(), statements); err != nil {
		s.Fatal(err)
	}
}

func (s *site) run() history.Run {
	return history.Run{Table: s.table, Source: history.Source{Query: "select * from public.source"}, Settings: s.settings}
}

func (s *site) record(want history.Counts) {
	s.Helper()
	result, err := history.Record(s.Context(), s.session, s.run())
	if err != nil {
		s.Fatal(err)
	}
	if result.Counts != want {
		s.Fatalf("counted %+v, want %+v", result.Counts, want)
	}
}

// expect compares a query's rows, in any order, with their cells joined by spaces.
func (s *site) expect(query string, want ...string) {
	s.Helper()
	var got lines
	if err := s.session.Stream(s.Context(), query, &got); err != nil {
		s.Fatal(err)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.Errorf("%s\ngave %q\nwant %q", query, got, want)
	}
}

type lines []string

func (*lines) Columns([]engine.Column) error { return nil }

func (l *lines) Row(cells []sql.NullString) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cell.String
	}
	*l = append(*l, strings.TrimSpace(strings.Join(texts, " ")))
	return nil
}
