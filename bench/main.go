//go:build unix

// Command bench times whole asof processes beside a yardstick, and prints Markdown tables.
//
//	go run ./bench -list
//	go run ./bench -suites dbt -only 'duckdb.*50%' -rounds 1 -keep kept
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// suite is a named set of rows. It asks bench.wants before it sets up or times each.
type suite struct {
	name string
	run  func(*bench) error
}

// suites lists them in the order in which they run. Each may declare flags of its own.
func suites() []suite {
	return []suite{
		trackSuite(),
		dbtSuite(),
		fromSuite(),
		typesSuite(),
		journalSuite(),
		lateSuite(),
		applySuite(),
		joinSuite(),
		verifySuite(),
		followSuite(),
		serveSuite(),
		commandsSuite(),
		trinoSuite(),
	}
}

func main() {
	log.SetFlags(0)
	all, b := suites(), &bench{only: regexp.MustCompile("")}
	var names []string
	for _, s := range all {
		names = append(names, s.name)
	}
	chosen := flag.String("suites", strings.Join(names, ","), "the suites to run")
	flag.Func("only", "run the rows whose names match this `regexp`", func(pattern string) (err error) {
		b.only, err = regexp.Compile(pattern)
		return err
	})
	flag.BoolVar(&b.list, "list", false, "print the rows' names, and run nothing")
	flag.StringVar(&b.binary, "asof", "./asof", "the binary to time")
	flag.IntVar(&b.rounds, "rounds", 5, "times to run each row; the median counts")
	flag.StringVar(&b.keep, "keep", "", "leave each row's set-up in this `folder`, and on the server of -postgres")
	flag.StringVar(&b.serverURL, "postgres", "", "a superuser's `URL` of the server to use, in place of a private one")
	flag.Parse()

	wanted := strings.Split(*chosen, ",")
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no suite %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	if b.rounds < 1 || flag.NArg() > 0 {
		log.Fatal("bench takes only flags, and at least one round; see -help")
	}
	if err := b.run(slices.DeleteFunc(all, func(s suite) bool { return !slices.Contains(wanted, s.name) })); err != nil {
		log.Fatal(err)
	}
}

// bench is what all suites share.
type bench struct {
	ctx             context.Context
	binary          string
	rounds          int
	only            *regexp.Regexp
	list            bool
	keep, serverURL string

	root, suite string
	matched     bool
	// header is that of the table being printed.
	header string
	// atExit runs in reverse order.
	atExit []func() error
}

func (b *bench) run(chosen []suite) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.ctx = ctx
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.keep != "" {
		b.root, err = filepath.Abs(b.keep)
	} else {
		b.root, err = os.MkdirTemp("", "asof-bench-")
	}
	if err != nil {
		return err
	}
	defer func() {
		for _, step := range slices.Backward(b.atExit) {
			err = errors.Join(err, step())
		}
		err = errors.Join(err, b.discard(b.root))
	}()
	if !b.list {
		fmt.Printf("%d cores, %s/%s, median of %d\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, b.rounds)
	}
	for _, s := range chosen {
		b.suite = s.name
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if !b.matched {
		return errors.New("no row was run; -list names them")
	}
	return ctx.Err()
}

// wants reports whether to run the current suite's row of this name.
func (b *bench) wants(row string) bool {
	name := b.suite + ": " + row
	if !b.only.MatchString(name) || b.ctx.Err() != nil {
		return false
	}
	b.matched = true
	if b.list {
		fmt.Println(name)
	}
	return !b.list
}

// folder makes an empty folder for the current suite.
func (b *bench) folder(name string) (string, error) {
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(name), -1)
	path := filepath.Join(b.root, "asof-"+b.suite, strings.Join(words, "-"))
	if err := os.RemoveAll(path); err != nil {
		return "", err
	}
	return path, os.MkdirAll(path, 0o700)
}

// discard removes a folder, unless the set-up is to be kept.
func (b *bench) discard(folder string) error {
	if b.keep != "" {
		return nil
	}
	return os.RemoveAll(folder)
}

// print writes a row of a Markdown table, and begins a new table if the header is another.
// The header's columns are parted by |; all but the first hold figures.
func (b *bench) print(header string, cells ...string) {
	if header != b.header {
		b.header = header
		fmt.Printf("\n| %s |\n|---|%s\n", header, strings.Repeat("--:|", strings.Count(header, "|")))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

// count spells a number of rows briefly.
func count(n int) string {
	switch {
	case n >= 1e6 && n%1e6 == 0:
		return fmt.Sprint(n/1e6, "M")
	case n >= 1e3 && n%1e3 == 0:
		return fmt.Sprint(n/1e3, "k")
	}
	return fmt.Sprint(n)
}
