//go:build unix

package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"asof/internal/engine"
)

//go:embed sql/join.sql
var joinSQL embed.FS

// joinShape describes the tables history and facts.
type joinShape struct {
	shape
	Facts int
	// LongKey is the number of versions, and of facts, of one further key.
	LongKey int
}

func (s joinShape) sql(name string) string { return engine.Templates(joinSQL, "sql/*.sql")(name, s) }

// joinRow is asof beside a yardstick, which is a template of sql/join.sql or none.
type joinRow struct {
	joinShape
	into, yardstick string
}

const (
	intoTable   = "table"
	intoParquet = "Parquet"
	bareAsof    = "bare ASOF JOIN"
	// DuckDB runs this one as a loop over both tables, so it is stopped at ten times asof's time.
	rangeJoin = "range join"
)

func (r joinRow) name() string {
	name := fmt.Sprintf("%s, %s facts, %s keys", r.Engine, count(r.Facts), count(r.Keys))
	if r.LongKey > 0 {
		name += " and one of " + count(r.LongKey) + " versions"
	}
	if name += ", into " + r.into; r.yardstick != "" {
		name += ", beside a " + r.yardstick
	}
	return name
}

// joinSuite times asof join, with its fallback and its report, beside the joins that people write.
func joinSuite() suite {
	facts := flag.Int("join-facts", 10_000_000, "join: facts; there are a tenth as many keys")
	versions := flag.Int("join-versions", 100_000, "join: versions of the long key, which is also timed with four times as many")
	return suite{"join", func(b *bench) error {
		sized := func(engine string, facts, longKey int) joinShape {
			return joinShape{shape{Engine: engine, Keys: max(facts/10, 1)}, facts, longKey}
		}
		duck := sized(onDuckDB, *facts, 0)
		groups := [][]joinRow{
			{{duck, intoTable, bareAsof}, {duck, intoParquet, bareAsof}, {duck, intoTable, rangeJoin}},
			{{sized(onPostgres, *facts, 0), intoTable, "range join with fallback"}},
		}
		for _, n := range []int{*versions, 4 * *versions} {
			groups = append(groups, []joinRow{{sized(onDuckDB, n, n), intoTable, bareAsof}})
		}
		for _, n := range []int{*versions, 4 * *versions} {
			groups = append(groups, []joinRow{{sized(onPostgres, n, n), intoTable, ""}})
		}
		for _, rows := range groups {
			if rows = slices.DeleteFunc(rows, func(r joinRow) bool { return !b.wants(r.name()) }); len(rows) > 0 {
				if err := joinOnOneStore(b, rows); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

func joinOnOneStore(b *bench, rows []joinRow) (err error) {
	db, err := b.newStore(rows[0].Engine, rows[0].name())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.discard()) }()
	if _, err := db.exec(rows[0].sql("history and facts")); err != nil {
		return err
	}
	if err := db.save(); err != nil {
		return err
	}
	for _, row := range rows {
		if err := (&joinRace{joinRow: row, b: b, db: db}).run(); err != nil {
			return fmt.Errorf("%s: %w", row.name(), err)
		}
	}
	return nil
}

type joinRace struct {
	joinRow
	b  *bench
	db store
	// left has the fingerprint of what each run wrote.
	left []string
}

func (r *joinRace) run() error {
	jobs := []func() (measure, error){r.checked(r.asof)}
	if r.yardstick != "" && r.yardstick != rangeJoin {
		jobs = append(jobs, r.checked(func() (measure, error) { return r.db.exec(r.byHand()) }))
	}
	m, err := alternate(r.b.rounds, jobs...)
	if err != nil {
		return err
	}
	if len(slices.Compact(r.left)) != 1 {
		return fmt.Errorf("the joins wrote different rows: %q", r.left)
	}
	var other, ratio string
	if r.yardstick == rangeJoin {
		slow, isStopped, err := r.within(time.Duration(10 * m[0].seconds * float64(time.Second)))
		if err != nil {
			return err
		}
		if other, ratio = slow.time(), m[0].over(slow); isStopped {
			other, ratio = "stopped after "+other, "under "+ratio
		}
	} else if len(m) > 1 {
		other, ratio = m[1].time(), m[0].over(m[1])
	}
	r.b.print("join | yardstick | asof | asof / yardstick", r.name(), other, m[0].time(), ratio)
	return nil
}

// checked runs a join from the saved state, and notes what it wrote.
func (r *joinRace) checked(join func() (measure, error)) func() (measure, error) {
	return func() (m measure, err error) {
		if err = r.db.reset(); err == nil {
			m, err = join()
		}
		if err == nil && r.into == intoParquet {
			_, err = r.db.exec("create view joined as from '" + r.out() + "'")
		}
		if err != nil {
			return m, err
		}
		fingerprint, err := r.db.texts(r.sql("joined fingerprint"))
		r.left = append(r.left, fingerprint...)
		return m, err
	}
}

func (r *joinRace) address() string {
	if server, ok := r.db.(*postgresStore); ok {
		return server.url()
	}
	return r.db.(*duckStore).work
}

func (r *joinRace) out() string {
	if r.into == intoParquet {
		return filepath.Join(filepath.Dir(r.address()), "joined.parquet")
	}
	return "joined"
}

func (r *joinRace) asof() (measure, error) {
	return execute("", r.b.binary, "join", "facts", "history", "--db", r.address(), "--on", "id", "--time", "happened_at", "--out", r.out(), "--replace", "--allow-unmatched")
}

// byHand gives PostgreSQL the settings that asof takes for itself.
func (r *joinRace) byHand() string {
	switch {
	case r.into == intoParquet:
		return "copy (" + r.sql(r.yardstick) + ") to '" + r.out() + "'"
	case r.Engine == onPostgres:
		return "set work_mem = '256MB'; set jit = off; create table joined as " + r.sql(r.yardstick)
	default:
		return "create table joined as " + r.sql(r.yardstick)
	}
}

func (r *joinRace) within(limit time.Duration) (m measure, isStopped bool, err error) {
	if err := r.db.reset(); err != nil {
		return m, false, err
	}
	ctx, cancel := context.WithTimeout(r.b.ctx, limit)
	defer cancel()
	began := time.Now()
	err = exec.CommandContext(ctx, r.b.binary, "sql", "--db", r.address(), r.byHand()).Run()
	if isStopped = errors.Is(ctx.Err(), context.DeadlineExceeded); isStopped {
		err = nil
	}
	return measure{seconds: time.Since(began).Seconds()}, isStopped, err
}
