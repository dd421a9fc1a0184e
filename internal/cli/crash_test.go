//go:build linux

package cli_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"asof/internal/engine"
)

var (
	crashes   = flag.Int("crashes", 6, "runs to break on each engine")
	crowds    = flag.Int("crowds", 1, "times to start eight runs together on each engine")
	crashSeed = flag.Uint64("crash-seed", 1, "seed of the extracts and the moments")
)

// fault runs a command and tries to break it. Given how much a sound run does, it picks its moment by chance.
type fault func(s *site, usual effort, chance *rand.Rand, args []string) outcome

// TestCrashes breaks the runs of a series, and compares every table with those of a series that was left alone.
func TestCrashes(t *testing.T) {
	onEachSite(t, func(t *testing.T, newSite func() *site) {
		chance := rand.New(rand.NewPCG(*crashSeed, 0))
		s := newSite()
		series := writeSeries(t, chance)
		states, efforts := []string{s.state()}, []effort{}
		for _, args := range series {
			efforts, states = append(efforts, s.must(args...)), append(states, s.state())
		}
		seen, faults := map[string]int{}, s.faults()
		for broken, tries := 0, 0; broken < *crashes; tries++ {
			step := tries % len(series)
			if step == 0 {
				s = newSite()
			}
			if tries > 20**crashes+20 {
				t.Fatalf("only %d of %d runs broke", broken, tries)
			}
			name := slices.Sorted(maps.Keys(faults))[broken%len(faults)]
			result := faults[name](s, efforts[step], chance, series[step])
			state, side := s.state(), "after"
			if state == states[step] && result.status != 0 {
				s.must(series[step]...)
				state, side = s.state(), "before"
			}
			if state != states[step+1] {
				t.Fatalf("%s in %v gave %+v, and left\n%s", name, series[step], result, difference(states[step+1], state))
			}
			if result.status != 0 && name != "kill -9" && !result.saysWhy() {
				t.Errorf("%s in %v ended with %+v", name, series[step], result)
			}
			if result.status == 0 {
				efforts[step].time = efforts[step].time * 3 / 4 // the machine may have been busier when that was measured
				continue
			}
			broken++
			seen[name+", left as "+side]++
			seen["said: "+result.gist()]++
		}
		logCounts(t, seen)
	})
}

// writeSeries gives runs that create the table, add a column, widen one, overwrite values, delete keys, come late, and are undone.
func writeSeries(t *testing.T, chance *rand.Rand) (series [][]string) {
	folder := t.TempDir()
	for i, day := range []int{1, 2, 3, 6, 4, 7} {
		path := fmt.Sprintf("%s/accounts-2026-01-%02d.csv", folder, day)
		text := "id,plan,email,seats" + strings.Repeat(",region", min(i/2, 1)) + "\n"
		for id := range 400 {
			if chance.IntN(20) > 0 {
				text += fmt.Sprintf("%d,plan %d,%d@example.com,%d%s%s\n",
					id, chance.IntN(5)/4, chance.IntN(10)/9, id, strings.Repeat(".5", i/5), strings.Repeat(",EU", min(i/2, 1)))
			}
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		series = append(series, []string{"track", path, "--key", "id", "--type1", "email", "--current-table", "accounts_now"})
	}
	return append(series, []string{"undo", "accounts", "--yes"}, series[len(series)-1])
}

// TestCrowds starts eight runs together on a table that does not exist yet. Half of them are dated by the clock.
func TestCrowds(t *testing.T) {
	onEachSite(t, func(t *testing.T, newSite func() *site) {
		chance, seen := rand.New(rand.NewPCG(*crashSeed, 1)), map[string]int{}
		for range *crowds {
			s, results, extracts := newSite(), make([]outcome, 8), make([][]string, 8)
			var runs sync.WaitGroup
			for i := range results {
				for id := range 50 {
					if chance.IntN(10) > 0 {
						extracts[i] = append(extracts[i], fmt.Sprintf("%d,plan %d", id, chance.IntN(2)))
					}
				}
				command := s.command("track", "-", "--as", "accounts", "--key", "id", "--at", map[int]string{0: fmt.Sprint("2026-01-1", i), 1: "now"}[i%2])
				command.Stdin = strings.NewReader("id,plan\n" + strings.Join(extracts[i], "\n") + "\n")
				runs.Go(func() { results[i] = run(command, nil) })
			}
			runs.Wait()
			var want []string
			for i, result := range results {
				if seen[fmt.Sprint("status ", result.status, " ", result.gist())]++; result.status == 0 {
					want = append(want, strings.Join(slices.Sorted(slices.Values(extracts[i])), " "))
				} else if !result.saysWhy() {
					t.Errorf("a run ended with %+v", result)
				}
			}
			s.must("verify")
			// As of each recorded run, the table must be one of the extracts that were accepted.
			got := s.read(`select string_agg(id || ',' || plan, ' ' order by id || ',' || plan) from accounts__asof_ledger
				join accounts on dbt_valid_from <= run_at and (dbt_valid_to is null or dbt_valid_to > run_at) where outcome <> 'refused' group by run`)
			if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
				t.Fatalf("%+v\n%s", results, difference(strings.Join(want, "\n"), strings.Join(got, "\n")))
			}
		}
		logCounts(t, seen)
	})
}

// TestInterrupt stops a snapshot whose query would take days. It logs how long that took, and sets no limit on it.
func TestInterrupt(t *testing.T) {
	onEachSite(t, func(t *testing.T, newSite func() *site) {
		s := newSite()
		s.writeProject(`{% snapshot history %}{{ config(unique_key='id', strategy='check', check_cols='all', pre_hook="{{ mark() }}") }}
			with n as (select * from generate_series(1, {{ var('size') }}) as series (i))
			select 1 as id, max((a.i + b.i + c.i) % 7) as plan from n as a, n as b, n as c {% endsnapshot %}`)
		s.must("snapshot", "--project-dir", s.folder, "--vars", "{size: 2}")
		before := s.state()
		for signal, want := range map[os.Signal]string{os.Interrupt: "asof: interrupted", os.Kill: ""} {
			var sent time.Time
			command := s.command("snapshot", "--project-dir", s.folder, "--vars", "{size: 100000}")
			result := run(command, func(said func() string) {
				for !strings.Contains(said(), "begun") && !strings.Contains(said(), "asof:") {
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(300 * time.Millisecond)
				sent = time.Now()
				_ = command.Process.Signal(signal) // if it has ended, the status tells
			})
			s.look(func(engine.Session) { t.Log(signal, "freed the database after", time.Since(sent)) })
			if after := s.state(); result.status == 0 || result.gist() != want || after != before {
				t.Errorf("it ended with %+v, and left\n%s", result, difference(before, after))
			}
		}
	})
}

func TestFullDiskLeavesNoHalfMadeFile(t *testing.T) {
	s := &site{T: t, folder: t.TempDir(), address: "asof.duckdb"}
	args := []string{"sql", "create table t as select 1"}
	if result := s.runWithFilesUpTo(5000, args); !result.saysWhy() {
		t.Fatalf("it ended with %+v", result)
	}
	s.must(args...)
}
