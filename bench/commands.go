//go:build unix

package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"asof/internal/engine"
)

//go:embed sql/meters.sql
var metersSQL embed.FS

// meters describes an input of the suite commands.
type meters struct {
	Engine     string
	Keys       int
	HasListKey bool
	// Probes is the number of further columns.
	Probes int
}

func (m meters) text(name string) string { return engine.Templates(metersSQL, "sql/*.sql")(name, m) }

func (meters) Months() []int { return []int{1, 2, 3} }

func (m meters) KeyNames() []string {
	if m.HasListKey {
		return []string{"grid", "serial"}
	}
	return []string{"serial"}
}

// commandsSuite times every command and view that reads data, beside one read of the history, to find those that are far from it.
func commandsSuite() suite {
	return suite{"commands", func(b *bench) error {
		header, table := "command", [][]string(nil)
		for _, m := range []meters{{onDuckDB, 1000, false, 0}, {onDuckDB, 200_000, true, 0}, {onDuckDB, 10_000, false, 140}, {onPostgres, 30_000, true, 0}} {
			name := fmt.Sprintf("%s, %s keys, %d columns", m.Engine, count(m.Keys), 8+len(m.KeyNames())+m.Probes)
			if !b.wants(name) {
				continue
			}
			steps, err := timeCommands(b, name, m)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			header += " | " + name
			for i, step := range steps {
				if i == len(table) {
					table = append(table, []string{step.name})
				}
				table[i] = append(table[i], step.median().time())
			}
		}
		for _, row := range table {
			b.print(header, row...)
		}
		return nil
	}}
}

// timedStep has a time for each round.
type timedStep struct {
	name    string
	seconds []float64
}

func (s timedStep) median() measure { return measure{seconds: median(s.seconds)} }

// tour goes through the commands in an order in which each finds what it needs. Its first error ends it.
type tour struct {
	meters
	b      *bench
	folder string
	// key is that of a meter which every extract has.
	key   []string
	steps []timedStep
	err   error
}

func timeCommands(b *bench, name string, m meters) (_ []timedStep, err error) {
	t := &tour{meters: m, b: b}
	if t.folder, err = b.folder(name); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(t.folder, "seeds"), 0o700); err != nil {
		return nil, err
	}
	made, err := execute(t.folder, b.binary, "sql", "--db", ":memory:", "--format", "csv", m.text("files"))
	if err != nil {
		return nil, err
	}
	t.key = strings.Split(strings.Fields(made.output)[1], ",")
	for range b.rounds {
		db, err := b.newStore(m.Engine, name)
		if err != nil {
			return nil, err
		}
		t.writeProject(db)
		t.record()
		t.ask()
		t.browse()
		t.protect()
		t.build()
		if err := errors.Join(t.err, db.discard()); err != nil {
			return nil, err
		}
	}
	return t.steps, b.discard(t.folder)
}

func (t *tour) writeProject(db store) {
	profile, err := yaml.Marshal(map[string]any{"bench": map[string]any{"target": "dev", "outputs": map[string]any{"dev": db.target()}}})
	t.err = cmp.Or(err, os.WriteFile(filepath.Join(t.folder, "profiles.yml"), profile, 0o600))
	for _, name := range []string{"dbt_project.yml", "snapshots/states.yml", "models/billed.sql", "models/models.yml"} {
		path := filepath.Join(t.folder, name)
		t.err = cmp.Or(t.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(t.text(name)), 0o600))
	}
}

func (t *tour) record() {
	key := " --key " + strings.Join(t.KeyNames(), " --key ")
	t.run("`track`, first CSV", "track meters-2025-01.csv"+key)
	t.run("`track`, a fifth changed", "track meters-2025-03.csv")
	t.run("`track`, a late extract", "track meters-2025-02.csv")
	t.run("`apply`, an event a key", "apply changes.parquet --op op --time changed_at"+key)
	t.run("**one read of the history**", "sql", t.text("one read"))
}

func (t *tour) ask() {
	const facts = " seeds/readings.csv meters --time read_at --allow-unmatched "
	t.run("`at`", "at 2025-02-15 meters")
	t.run("`at --format csv`", "at 2025-02-15 meters --format csv")
	t.run("`at --format json`", "at 2025-02-15 meters --format json")
	t.run("`log`", "log meters", t.key...)
	t.run("`log --by`", "log meters --by state")
	t.run("`diff`", "diff meters 2025-01-01 now")
	t.run("`join --out`", "join"+facts+"--columns state,tariff --out joined")
	t.run("`impact`", "impact"+facts+"--by state --sum kwh")
	t.run("`dimension --out`", "dimension meters --out dim_meters")
}

func (t *tour) browse() {
	if t.err != nil {
		return
	}
	site, stop, err := startServing(t.b.binary, t.folder)
	if t.err = err; err != nil {
		return
	}
	const then = "?history=meters&at=2025-02-15"
	on := url.Values{"on": t.KeyNames()}.Encode()
	for _, view := range []timedView{
		{"overview", "", "meters"},
		{"runs", "runs?history=meters", "meters-2025-02.csv"},
		{"table", "table" + then, "Next"},
		{"table, sorted and filtered", "table" + then + "&sort=tariff&where.state=faulty", "Next"},
		{"table as CSV", "table.csv" + then, t.key[0]},
		{"search", "search?history=meters&all&search=" + t.key[len(t.key)-1][:12], t.key[len(t.key)-1]},
		{"timeline", "timeline?history=meters&" + url.Values{"key": t.key}.Encode(), "tariff"},
		{"changes", "changes?history=meters&from=2025-01-01", "Next"},
		{"impact", "impact?history=meters&facts=joined&time=read_at&by=state&sum=kwh&" + on, "under the wrong state"},
	} {
		t.time("page: "+view.name, func() (measure, error) { return view.visit(site) })
	}
	t.err = errors.Join(t.err, stop())
}

func (t *tour) protect() {
	t.run("`status`", "status meters")
	t.run("`verify`", "verify meters")
	t.run("`verify --source`", "verify meters --source meters-2025-03.csv")
	t.run("`repair`", "repair meters")
	t.run("`undo`", "undo meters --yes")
	t.run("`erase`", "erase meters --yes", t.key...)
}

func (t *tour) build() {
	t.err = cmp.Or(t.err, os.RemoveAll(filepath.Join(t.folder, "started")))
	t.run("`init`", "init meters-2025-01.csv --project-dir started --key "+strings.Join(t.KeyNames(), " --key "))
	t.run("`sql`, a copy of the open versions", "sql", t.text("source"))
	for command := range strings.SplitSeq("deps,debug,ls,compile,source freshness,seed,snapshot,run,test,build,lint,trace billed,mutate", ",") {
		t.run("`"+strings.TrimSuffix(command, " billed")+"`", command)
	}
}

// run throws the rows away, so that keeping them is not timed. What lint and mutate find is no fault of the run.
func (t *tour) run(name, words string, more ...string) {
	findings := regexp.MustCompile(`asof: .*(finding|survived)`)
	t.time(name, func() (measure, error) {
		m, err := executeInto(nil, t.folder, t.b.binary, append(strings.Fields(words), more...)...)
		if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun && exit.ExitCode() == 1 && findings.MatchString(err.Error()) {
			err = nil
		}
		return m, err
	})
}

func (t *tour) time(name string, work func() (measure, error)) {
	if t.err = cmp.Or(t.err, t.b.ctx.Err()); t.err != nil {
		return
	}
	m, err := work()
	if err != nil {
		t.err = fmt.Errorf("%s: %w", name, err)
	}
	i := slices.IndexFunc(t.steps, func(s timedStep) bool { return s.name == name })
	if i < 0 {
		i, t.steps = len(t.steps), append(t.steps, timedStep{name: name})
	}
	t.steps[i].seconds = append(t.steps[i].seconds, m.seconds)
}
