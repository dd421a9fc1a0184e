//go:build unix

package main

import (
	"bufio"
	"crypto/md5"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

// serveSuite times the views of asof serve, from the request to the last byte. Each visit opens the database anew.
func serveSuite() suite {
	duckKeys := flag.Int("serve-duckdb-keys", 5_000_000, "serve: keys on DuckDB, of 4 versions each")
	postgresKeys := flag.Int("serve-postgres-keys", 1_000_000, "serve: keys on PostgreSQL")
	return suite{"serve", func(b *bench) error {
		for _, s := range []shape{
			{Engine: onDuckDB, Keys: *duckKeys, Key: "integer"},
			{Engine: onDuckDB, Keys: *duckKeys, Key: "text"},
			{Engine: onPostgres, Keys: *postgresKeys, Key: "integer", Indexed: true},
		} {
			s.Columns = usualColumns
			if name := fmt.Sprintf("%s, %s versions, %s key", s.Engine, count(4*s.Keys), s.Key); b.wants(name) {
				if err := visitAll(b, name, s); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}}
}

// timedView is an address, and a text that its page must hold.
type timedView struct{ name, address, holds string }

func timedViews(s shape) []timedView {
	n := s.Keys * 2 / 3
	key, name := fmt.Sprint(n), fmt.Sprint("Account ", n)
	if s.Key == "text" {
		key = fmt.Sprintf("%x", md5.Sum([]byte(key)))
	}
	const then = "table?history=history&at=2020-02-15"
	return []timedView{
		{"overview", "", "history"},
		{"a key's timeline", "timeline?history=history&key=" + key, name},
		{"a page of the table", then, "Next"},
		{"its 20th page", then + "&page=20", "951–1,000"},
		{"sorted and filtered", then + "&sort=mrr&order=descending&where.plan=team", "Next"},
		{"a search of all text", "search?history=history&search=" + fmt.Sprint("user", n, "@"), name},
		{"changes of 1% of the keys", "changes?history=history&from=2020-01-31&to=2020-01-31+00:14:24", "Next"},
	}
}

func visitAll(b *bench, name string, s shape) (err error) {
	r := &race{b: b, dbtRow: dbtRow{s, "timestamp", "invalidate", name}}
	if r.db, err = b.newStore(s.Engine, name); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.db.discard()) }()
	for _, step := range []func() error{r.writeProject, r.fillStore, r.db.reset} {
		if err := step(); err != nil {
			return err
		}
	}
	site, stop, err := startServing(b.binary, r.project)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	header, cells := "serve", []string{name}
	for _, view := range timedViews(s) {
		m, err := alternate(b.rounds, func() (measure, error) { return view.visit(site) })
		if err != nil {
			return fmt.Errorf("%s: %w", view.name, err)
		}
		header, cells = header+" | "+view.name, append(cells, m[0].time())
	}
	b.print(header, cells...)
	return nil
}

func startServing(binary, project string) (site string, stop func() error, err error) {
	server := exec.Command(binary, "serve", "--listen", "127.0.0.1:0")
	var said strings.Builder
	server.Dir, server.Stderr = project, &said
	printed, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", nil, err
	}
	if site, err = bufio.NewReader(printed).ReadString('\n'); err != nil {
		return "", nil, fmt.Errorf("asof serve: %w\n%s", server.Wait(), &said)
	}
	return strings.TrimSpace(site), func() error { return errors.Join(server.Process.Signal(os.Interrupt), server.Wait()) }, nil
}

// visit pauses first, as a reader does: a site that is kept busy rests now and then, to let a run at its file.
func (v timedView) visit(site string) (measure, error) {
	time.Sleep(300 * time.Millisecond)
	began := time.Now()
	response, err := http.Get(site + v.address)
	if err != nil {
		return measure{}, err
	}
	page, err := io.ReadAll(response.Body)
	m := measure{seconds: time.Since(began).Seconds()}
	if response.StatusCode != http.StatusOK || !strings.Contains(string(page), v.holds) {
		_, content, _ := strings.Cut(string(page), "<main")
		err = fmt.Errorf("the answer is %s, and should hold %q:%.2000s", response.Status, v.holds, content)
	}
	return m, errors.Join(err, response.Body.Close())
}
