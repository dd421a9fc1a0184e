//go:build unix

package main

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
)

// trackSuite times track beside the least that any run must do.
func trackSuite() suite {
	sizes := flag.String("track-keys", "10000,500000,5000000", "track: numbers of keys")
	memoryCap := flag.String("track-cap", "300MB", "track: memory limit for the run that must spill")
	return suite{"track", func(b *bench) (err error) {
		t, keys := &trackRows{bench: b}, 0
		for size := range strings.SplitSeq(*sizes, ",") {
			if keys, err = strconv.Atoi(size); err != nil {
				return err
			}
			if err := t.besideFloor(keys); err != nil {
				return err
			}
		}
		return t.alone(keys, *memoryCap)
	}}
}

type trackRows struct {
	*bench
	last *workload
}

// workload sets one up when the first row asks for it.
func (t *trackRows) workload(keys int) (*workload, error) {
	if t.last != nil && t.last.keys == keys {
		return t.last, nil
	}
	folder, err := t.folder(count(keys))
	if err == nil {
		t.last, err = newWorkload(t.binary, folder, keys)
	}
	return t.last, err
}

func (t *trackRows) besideFloor(keys int) error {
	for _, format := range []string{"parquet", "csv"} {
		for _, strategy := range []string{"check", "timestamp"} {
			name := fmt.Sprintf("%s keys, %s, %s", count(keys), format, strategy)
			if !t.wants(name) {
				continue
			}
			w, err := t.workload(keys)
			if err != nil {
				return err
			}
			m, err := alternate(t.rounds,
				func() (measure, error) { return w.floor(format, strategy) },
				func() (measure, error) { return w.track(format, strategy) })
			if err != nil {
				return err
			}
			t.print("track | floor | asof | asof / floor | floor's memory | asof's memory",
				name, m[0].time(), m[1].time(), m[1].over(m[0]), m[0].memory(), m[1].memory())
		}
	}
	return nil
}

// alone times the rows that have no floor.
func (t *trackRows) alone(large int, memoryCap string) error {
	const small = 1000
	for _, row := range []struct {
		work         string
		keys, rounds int
		run          func(*workload) (measure, error)
	}{
		{"parquet, first load", large, 1, func(w *workload) (measure, error) { return w.firstLoad, nil }},
		{"parquet, all changed", large, 1, func(w *workload) (measure, error) { return w.allChanged, nil }},
		{"parquet, check, `--memory-limit " + memoryCap + "`", large, 1, func(w *workload) (measure, error) {
			return w.track("parquet", "check", "--memory-limit", memoryCap)
		}},
		{"csv, first run", small, 3 * t.rounds, (*workload).firstLoadOfCSV},
		{"csv, later run", small, 3 * t.rounds, func(w *workload) (measure, error) { return w.track("csv", "check") }},
	} {
		name := count(row.keys) + " keys, " + row.work
		if !t.wants(name) {
			continue
		}
		w, err := t.workload(row.keys)
		if err != nil {
			return err
		}
		m, err := alternate(row.rounds, func() (measure, error) { return row.run(w) })
		if err != nil {
			return err
		}
		t.print("track | time | memory", name, m[0].time(), m[0].memory())
	}
	return nil
}
