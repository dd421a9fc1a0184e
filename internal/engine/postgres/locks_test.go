package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/history"
)

func runsTogether(s *site) {
	s.settings.Indexes = new(false) // the lock alone must do it
	s.exec("alter database " + s.database + " set default_transaction_isolation = 'repeatable read'")
	s.exec("create table source as select id, 0 as v from generate_series(1, 500) as id")
	var sessions []engine.Session
	for range 6 {
		sessions = append(sessions, s.connect(postgres.Options{}))
	}
	for round := 1; round <= 3; round++ {
		var runs sync.WaitGroup
		for _, session := range sessions {
			runs.Go(func() {
				if _, err := history.Record(s.Context(), session, s.run()); err != nil {
					s.Error(err)
				}
			})
		}
		runs.Wait()
		s.expect("select count(*), count(dbt_valid_to) from history", fmt.Sprint(500*round, " ", 500*(round-1)))
		s.exec("update source set v = v + 1")
	}
	s.expect("select count(distinct run), count(distinct run_at), sum(new_keys + changed_keys) from history__asof_ledger", "18 18 1500")
}

func readerDuringRun(s *site) {
	s.exec("create table source as select 1 as id, 'a' as v")
	s.record(history.Counts{New: 1})
	s.exec("update source set v = 'b'; set lock_timeout = '20s'")
	run := s.run()
	run.After = func(context.Context) error {
		s.expect("select v, dbt_valid_to from history", "a")
		return nil
	}
	// A reader that is under way does not hold up the run either.
	reader := s.connect(postgres.Options{SetUp: []string{"begin", "select from history"}})
	if _, err := history.Record(s.Context(), s.connect(postgres.Options{SetUp: []string{"set lock_timeout = '20s'"}}), run); err != nil {
		s.Fatal(err)
	}
	if err := reader.Rollback(); err != nil {
		s.Fatal(err)
	}
	s.expect("select v from history where dbt_valid_to is null", "b")
}

func lockTimeout(s *site) {
	s.exec("create table source as select 1 as id")
	s.record(history.Counts{New: 1})
	s.exec("begin; update history set id = id") // as dbt would, with no lock of asof's
	hasty := s.connect(postgres.Options{SetUp: []string{"set lock_timeout = '50ms'"}})
	if _, err := history.Record(s.Context(), hasty, s.run()); err == nil || !strings.Contains(err.Error(), "another session has held history") {
		s.Fatalf("got %v", err)
	}

	// The lock is given up only once the run has said that it waits.
	waiting, ended := make(chan engine.Relation, 1), make(chan error, 1)
	patient := s.connect(postgres.Options{Waiting: func(table engine.Relation) { waiting <- table }})
	go func() {
		_, err := history.Record(s.Context(), patient, s.run())
		ended <- err
	}()
	select {
	case err := <-ended:
		s.Fatalf("the run did not wait, and gave %v", err)
	case table := <-waiting:
		s.exec("commit")
		if err := <-ended; err != nil || table != s.table {
			s.Errorf("the run waited for %s, and gave %v", table, err)
		}
	}
	if _, err := history.Record(s.Context(), hasty, s.run()); err != nil {
		s.Error(err)
	}
}

func lockInOtherCase(s *site) {
	s.exec("create table source as select 1 as id")
	s.record(history.Counts{New: 1})
	if err := s.session.Begin(s.Context(), engine.Relation{Name: "History"}); err != nil {
		s.Fatal(err)
	}
	s.expect("select mode from pg_locks where relation = cast('history' as regclass) and pid = pg_backend_pid()", "ShareRowExclusiveLock")
}
