package trino_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/enginetest"
	"asof/internal/engine/trino"
	"asof/internal/engine/trino/trinotest"
	"asof/internal/history"
)

// site is a schema with one history.
type site struct {
	*testing.T
	options  trino.Options
	settings history.Settings
	session  engine.Session
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, options: trinotest.Options(t), settings: history.Defaults()}
	s.settings.Key, s.settings.Strategy, s.settings.Deletes = []string{"id"}, history.Check, history.Invalidate
	s.session = s.connect(s.options)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) connect(options trino.Options) engine.Session {
	session, err := enginetest.Open(s, trino.Open, options).Session(s.Context())
	s.must(err)
	s.Cleanup(func() { s.must(session.Close()) })
	return session
}

// intercepted gives a session whose statements pass by visit, which may turn them away. Its lease is short.
func (s *site) intercepted(visit func(statement string) (passes bool)) engine.Session {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: net.JoinHostPort(s.options.Host, s.options.Port)})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		statement, _ := io.ReadAll(request.Body)
		if request.Body = io.NopCloser(bytes.NewReader(statement)); request.Method == http.MethodPost && !visit(string(statement)) {
			http.Error(w, "cut off", http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, request)
	}))
	s.Cleanup(proxy.Close)
	options := s.options
	options.Host, options.Port, _ = net.SplitHostPort(proxy.Listener.Addr().String())
	options.Lease = 4 * time.Second
	return s.connect(options)
}

// record takes rows of an id, a plan and an email.
func (s *site) record(session engine.Session, month int, rows string) (*history.Result, error) {
	return history.Record(s.Context(), session, history.Run{
		Table: engine.Relation{Name: "h"}, Settings: s.settings, At: history.WallClock(time.Date(2026, time.Month(month), 1, 0, 0, 0, 0, time.UTC)),
		Source: history.Source{Query: "select * from (values " + rows + ") as t (id, plan, email)"},
	})
}

func (s *site) mustRecord(month int, rows string) *history.Result {
	s.Helper()
	result, err := s.record(s.session, month, rows)
	s.must(err)
	return result
}

func (s *site) expect(query, want string) {
	s.Helper()
	got, err := engine.Strings(s.Context(), s.session, query)
	s.must(err)
	if slices.Sort(got); strings.Join(got, " ") != want {
		s.Errorf("%s\ngave %q\nwant %q", query, strings.Join(got, " "), want)
	}
}

const (
	versions = "select format('%s:%s:%s:%s-%s', id, plan, email, month(dbt_valid_from), coalesce(month(dbt_valid_to), 0)) from h"
	runs     = "select format('%s:%s:%s', run, month(run_at), outcome) from h__asof_ledger"
	scratch  = "select table_name from information_schema.tables where table_schema = current_schema and table_name like 'asof%'"

	january, february = "(1, 'free', 'a'), (2, 'free', 'b')", "(1, 'pro', 'c'), (3, 'free', 'd')"
	afterJanuary      = "1:free:a:1-0 2:free:b:1-0"
	afterFebruary     = "1:free:a:1-2 1:pro:c:2-0 2:free:b:1-2 3:free:d:2-0"
)

// TestCrash lets nothing of a run reach the server from some statement on, as if it were killed there.
func TestCrash(t *testing.T) {
	const merge, ledger, tidying = "merge into", `insert into "h__asof_ledger"`, "drop table"
	overwritten := strings.Replace(afterFebruary, ":a:", ":c:", 1)
	for name, c := range map[string]struct {
		// The run is cut off at the first statement with at, after one with after.
		after, at   string
		isType1     bool
		left, final string
	}{
		"before the merge":             {at: merge, left: afterJanuary, final: afterFebruary},
		"between merge and ledger":     {after: merge, at: ledger, left: afterFebruary, final: afterFebruary},
		"after the ledger":             {after: ledger, at: tidying, left: afterFebruary, final: afterFebruary},
		"within a draft":               {after: merge, at: merge, isType1: true, left: afterJanuary, final: overwritten},
		"between a draft and the rest": {after: `" gone" is null`, at: `insert into "now"`, isType1: true, left: overwritten, final: overwritten},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if c.isType1 {
				s.settings.Columns, s.settings.CurrentTable = map[string]history.ColumnType{"email": history.Type1}, "now"
			}
			s.mustRecord(1, january)
			var isArmed, isDead atomic.Bool
			_, err := s.record(s.intercepted(func(statement string) bool {
				isDead.CompareAndSwap(false, (c.after == "" || isArmed.Load()) && strings.Contains(statement, c.at))
				isArmed.CompareAndSwap(false, strings.Contains(statement, c.after))
				return !isDead.Load()
			}), 2, february)
			if !isDead.Load() || (err == nil) != (c.at == tidying) {
				t.Fatalf("the run was not cut off there, and gave %v", err)
			}
			s.expect(versions, c.left)

			if again := s.mustRecord(2, february); again.Repeated != (c.left == c.final) {
				t.Errorf("the next run gave %s", again.Summary())
			}
			s.expect(versions, c.final)
			s.expect(runs, "1:1:created 2:2:recorded")
			s.expect(scratch, "")
			if c.isType1 {
				s.expect(`select format('%s:%s', id, email) from "now"`, "1:c 3:d")
			}
		})
	}
}

func TestCrashOfFirstRun(t *testing.T) {
	s := newSite(t)
	var isDead atomic.Bool
	_, err := s.record(s.intercepted(func(statement string) bool {
		isDead.CompareAndSwap(false, strings.HasPrefix(statement, `create table "h__asof_ledger"`))
		return !isDead.Load()
	}), 1, january)
	if err == nil {
		t.Fatal("the run was not cut off")
	}
	s.mustRecord(2, february)
	s.expect(runs, "1:1:created 2:2:recorded")
	s.expect(scratch, "")
}

// TestFailedMergeAfterRollback leaves a commit in the table's past that looks like the one that fails.
func TestFailedMergeAfterRollback(t *testing.T) {
	s := newSite(t)
	s.mustRecord(1, january)
	var first int64
	s.must(engine.Scan(t.Context(), s.session, `select snapshot_id from "h$refs"`, &first))
	s.mustRecord(2, february)
	_, err := s.session.Exec(t.Context(), fmt.Sprintf("call system.rollback_to_snapshot('%s', 'h', %d)", s.options.Schema, first))
	s.must(err)
	if _, err = s.record(s.intercepted(func(statement string) bool { return !strings.Contains(statement, "*/ merge into") }), 3, february); err == nil {
		t.Error("the run passed for recorded")
	}
	s.expect(versions, afterJanuary)
	s.expect(runs, "1:1:created 2:2:recorded")
}

// TestStaleRun has something that takes no lease, as dbt does, write just before the merge.
func TestStaleRun(t *testing.T) {
	s := newSite(t)
	s.mustRecord(1, january)
	_, err := s.record(s.intercepted(func(statement string) bool {
		if strings.Contains(statement, "*/ merge into") {
			_, err := s.session.Exec(s.Context(), "insert into h (id, plan, email, dbt_scd_id, dbt_valid_from) values (3, 'free', 'd', 'x', date '2026-02-01')")
			return err == nil
		}
		return true
	}), 2, february)
	if err == nil || !strings.Contains(err.Error(), "something else wrote to h") {
		t.Errorf("got %v", err)
	}
	s.expect(versions, afterJanuary+" 3:free:d:2-0")
	s.expect(runs, "1:1:created")
	s.expect(scratch, "")
}

func TestRunsSideBySide(t *testing.T) {
	s := newSite(t)
	s.mustRecord(1, january)
	var group sync.WaitGroup
	summaries := make([]string, 3)
	for i := range summaries {
		session := s.connect(s.options)
		group.Go(func() {
			result, err := s.record(session, 2, february)
			if summaries[i] = fmt.Sprint(err); err == nil {
				summaries[i] = result.Summary()
			}
		})
	}
	group.Wait()
	if slices.Sort(summaries); !slices.Equal(summaries, []string{"1 new, 1 changed, 1 deleted, 0 unchanged", "already recorded", "already recorded"}) {
		t.Errorf("the runs gave %q", summaries)
	}
	s.expect(versions, afterFebruary)
	s.expect(scratch, "")
}

func TestWaitingCanBeInterrupted(t *testing.T) {
	s := newSite(t)
	s.must(s.session.Begin(t.Context(), engine.Relation{Name: "h"}))
	ctx, interrupt := context.WithCancel(t.Context())
	options := s.options
	options.Waiting = func(engine.Relation) { interrupt() }
	if err := s.connect(options).Begin(ctx, engine.Relation{Name: "H"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.must(s.session.Rollback())
	s.expect(scratch, "")
}
