//go:build unix

// Command bench times whole asof processes beside the least that any run must do.
// It prints Markdown tables; docs/performance.md describes the workload.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

func main() {
	binary := flag.String("asof", "./asof", "the binary to time")
	sizes := flag.String("keys", "10000,500000,5000000", "numbers of keys")
	rounds := flag.Int("rounds", 5, "times to run each row; the median counts")
	memoryCap := flag.String("cap", "300MB", "memory limit for the run that must spill")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*binary, strings.Split(*sizes, ","), *rounds, *memoryCap); err != nil {
		log.Fatal(err)
	}
}

func run(binary string, sizes []string, rounds int, memoryCap string) (err error) {
	if binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "asof-bench-")
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(folder)) }()
	fmt.Printf("%d cores, %s/%s, median of %d\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, rounds)
	fmt.Println("| keys | source | strategy | floor | asof | ratio | floor's memory | asof's memory |\n|--:|---|---|--:|--:|--:|--:|--:|")

	var others []string
	note := func(work string, m measure) {
		others = append(others, fmt.Sprintf("| %s | %s | %s |", work, m.time(), m.memory()))
	}
	var w *workload
	for _, size := range sizes {
		keys, err := strconv.Atoi(size)
		if err != nil {
			return err
		}
		if w, err = newWorkload(binary, folder, keys); err != nil {
			return err
		}
		for _, format := range []string{"parquet", "csv"} {
			for _, strategy := range []string{"check", "timestamp"} {
				m, err := alternate(rounds,
					func() (measure, error) { return w.floor(format, strategy) },
					func() (measure, error) { return w.track(format, strategy) })
				if err != nil {
					return err
				}
				fmt.Printf("| %d | %s | %s | %s | %s | %.2f | %s | %s |\n", keys, format, strategy,
					m[0].time(), m[1].time(), m[1].seconds/m[0].seconds, m[0].memory(), m[1].memory())
			}
		}
	}
	note(fmt.Sprintf("%d keys, first load from Parquet", w.keys), w.firstLoad)
	note(fmt.Sprintf("%d keys, all changed", w.keys), w.allChanged)
	capped, err := w.track("parquet", "check", "--memory-limit", memoryCap)
	if err != nil {
		return err
	}
	note(fmt.Sprintf("%d keys, check, `--memory-limit %s`", w.keys, memoryCap), capped)

	if w, err = newWorkload(binary, folder, 1000); err != nil {
		return err
	}
	small, err := alternate(3*rounds, w.firstLoadOfCSV, func() (measure, error) { return w.track("csv", "check") })
	if err != nil {
		return err
	}
	note("1,000 rows of CSV, first run", small[0])
	note("1,000 rows of CSV, later run", small[1])
	fmt.Printf("\n| work | time | memory |\n|---|--:|--:|\n%s\n", strings.Join(others, "\n"))
	return nil
}

// alternate takes turns between jobs, so that a busy moment hits all alike.
// It returns each job's median time and highest memory.
func alternate(rounds int, jobs ...func() (measure, error)) ([]measure, error) {
	seconds, summary := make([][]float64, len(jobs)), make([]measure, len(jobs))
	for range rounds {
		for i, job := range jobs {
			m, err := job()
			if err != nil {
				return nil, err
			}
			seconds[i], summary[i].peakBytes = append(seconds[i], m.seconds), max(summary[i].peakBytes, m.peakBytes)
		}
	}
	for i := range summary {
		summary[i].seconds = slices.Sorted(slices.Values(seconds[i]))[rounds/2]
	}
	return summary, nil
}
