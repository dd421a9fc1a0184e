//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"asof/internal/engine/postgres/pgtest"
)

// followSuite has follow keep the histories of pgbench's tables, while pgbench writes as fast as it can.
func followSuite() suite {
	seconds := flag.Int("follow-seconds", 60, "follow: how long pgbench writes")
	scale := flag.Int("follow-scale", 10, "follow: pgbench's scale, in 100,000 accounts")
	return suite{"follow", func(b *bench) error {
		for _, row := range []following{
			{name: "accounts", tables: []string{"accounts"}},
			{name: "all four tables", tables: []string{"accounts", "tellers", "branches", "history"}},
		} {
			if row.bench, row.seconds, row.scale = b, *seconds, *scale; b.wants(row.name) {
				if err := row.run(); err != nil {
					return fmt.Errorf("%s: %w", row.name, err)
				}
			}
		}
		return nil
	}}
}

type following struct {
	*bench
	name           string
	tables         []string
	seconds, scale int

	folder, url string
}

// sample is one look at the server and the follower. The LSNs are in bytes.
type sample struct {
	at                 time.Time
	written, confirmed int64
	memory             int64
}

func (f following) run() (err error) {
	if f.folder, err = f.bench.folder(f.name); err != nil {
		return err
	}
	server, err := pgtest.Launch(f.ctx, "wal_level=logical") // its own, since that level would slow the other suites
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop(), f.discard(f.folder)) }()
	f.url = server.URL("postgres")
	if _, err := f.pgbench("--initialize", "--scale", strconv.Itoa(f.scale)); err != nil {
		return err
	}
	if err := server.Exec(f.ctx, "postgres", "alter table pgbench_history add id bigserial primary key; checkpoint"); err != nil {
		return err
	}
	args := []string{"follow", "--from", f.url, "--db", "asof.duckdb"}
	for _, table := range f.tables {
		args = append(args, "--table", "pgbench_"+table)
	}
	if _, err := execute(f.folder, f.binary, append(args, "--once")...); err != nil {
		return err
	}
	var said strings.Builder
	follower := exec.Command(f.binary, args...)
	follower.Dir, follower.Stderr = f.folder, &said
	if err := follower.Start(); err != nil {
		return err
	}
	written, samples, err := f.underLoad(follower.Process.Pid)
	if err := errors.Join(err, follower.Process.Signal(syscall.SIGTERM), follower.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, &said)
	}
	if err := f.checkHistory(); err != nil {
		return err
	}
	lags, third := lagsOf(samples), len(samples)/3
	f.print("`follow` under `pgbench`, into DuckDB | transactions a second | usually behind | at most behind | memory, middle third | last third",
		f.name, strconv.Itoa(written/f.seconds), lags[len(lags)/2].time(), lags[len(lags)-1].time(), peak(samples[third:2*third]), peak(samples[2*third:]))
	return nil
}

func (f following) pgbench(args ...string) (measure, error) {
	program, err := pgtest.Program("pgbench")
	if err != nil {
		return measure{}, err
	}
	return execute(f.folder, program, append(args, f.url)...)
}

// underLoad takes samples for as long as pgbench writes.
func (f following) underLoad(follower int) (transactions int, samples []sample, err error) {
	conn, err := pgx.Connect(f.ctx, f.url)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, conn.Close(f.ctx)) }()
	var load measure
	writing, ended := context.WithCancelCause(f.ctx)
	go func() {
		var err error
		load, err = f.pgbench("--no-vacuum", "--client", "4", "--protocol", "prepared", "--time", strconv.Itoa(f.seconds))
		ended(err)
	}()
	for ; writing.Err() == nil; time.Sleep(100 * time.Millisecond) {
		s := sample{at: time.Now()}
		err := conn.QueryRow(f.ctx, "select pg_current_wal_flush_lsn() - '0/0', min(confirmed_flush_lsn - '0/0') from pg_replication_slots").
			Scan(&s.written, &s.confirmed)
		if err == nil && len(samples)%5 == 0 {
			s.memory, err = residentBytes(follower)
		}
		if samples = append(samples, s); err != nil {
			return 0, nil, err
		}
	}
	if err := context.Cause(writing); !errors.Is(err, context.Canceled) || f.ctx.Err() != nil {
		return 0, nil, err
	}
	processed := regexp.MustCompile(`actually processed: (\d+)`).FindStringSubmatch(load.output)
	if processed == nil {
		return 0, nil, fmt.Errorf("pgbench told no count:\n%s", load.output)
	}
	transactions, err = strconv.Atoi(processed[1])
	return transactions, samples, err
}

func residentBytes(process int) (int64, error) {
	m, err := execute("", "ps", "-o", "rss=", "-p", strconv.Itoa(process))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(m.output), 10, 64)
	return kibibytes * 1024, err
}

// lagsOf gives, in order of size, how long before each sample the server had written what was confirmed
// by then. follow confirms only what it has committed, so this needs no figure of its own.
func lagsOf(samples []sample) (lags []measure) {
	var seconds []float64
	reached := 0
	for i, s := range samples {
		for reached < i && samples[reached+1].written <= s.confirmed {
			reached++
		}
		seconds = append(seconds, s.at.Sub(samples[reached].at).Seconds())
	}
	for _, s := range slices.Sorted(slices.Values(seconds)) {
		lags = append(lags, measure{seconds: s})
	}
	return lags
}

func peak(samples []sample) string {
	return measure{peakBytes: slices.MaxFunc(samples, func(a, b sample) int { return int(a.memory - b.memory) }).memory}.memory()
}

// checkHistory catches up, and expects a version for each transaction that changed a balance.
func (f following) checkHistory() error {
	file := filepath.Join(f.folder, "asof.duckdb")
	if _, err := execute(f.folder, f.binary, "follow", "--from", f.url, "--db", file, "--table", "pgbench_accounts", "--once"); err != nil {
		return err
	}
	want, sourceErr := execute(f.folder, f.binary, "sql", "--db", f.url, "--format", "csv",
		"select count(*) as changes, sum(delta) as balance from pgbench_history where delta <> 0")
	got, err := execute(f.folder, f.binary, "sql", "--db", file, "--format", "csv",
		"select count(dbt_valid_to) as changes, sum(case when dbt_valid_to is null then abalance end) as balance from pgbench_accounts")
	if err = errors.Join(sourceErr, err); err == nil && got.output != want.output {
		err = fmt.Errorf("the history has %q, and the source %q", got.output, want.output)
	}
	return err
}
