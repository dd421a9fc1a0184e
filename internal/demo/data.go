package demo

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	truthFile   = "truth/account_periods.csv"
	changesFile = "data/account_changes.jsonl"
	// One event in this many is delivered twice.
	eventsPerRepeat = 100
)

// table gives a file's rows, the header first.
type table func(row func(cells ...string))

// writeData writes what the application exports, and the truth beside it.
func writeData(dir string, seed uint64) error {
	accounts := newAccounts(seed)
	tables := map[string]table{
		"data/invoices.csv":     invoices(accounts),
		"data/usage_events.csv": usageEvents(accounts, newDice(seed, eventStream)),
		truthFile:               truth(accounts),
	}
	for _, at := range extractTimes() {
		tables["data/accounts/accounts-"+at.Format(time.DateOnly)+".csv"] = extract(accounts, at)
	}
	for name, rows := range tables {
		if err := rows.write(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, changesFile), changeLog(accounts), 0o666)
}

func (t table) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	out := csv.NewWriter(file)
	t(func(cells ...string) { _ = out.Write(cells) }) // the writer keeps its first error
	out.Flush()
	return errors.Join(out.Error(), file.Close())
}

func timestamp(t time.Time) string { return t.Format(time.DateTime) }

func extract(accounts []account, at time.Time) table {
	return func(row func(...string)) {
		row("account_id", "name", "plan", "status", "created_at", "updated_at")
		for _, a := range accounts {
			if p, exists := a.at(at); exists {
				row(strconv.Itoa(a.id), a.name, p.plan().name, p.status(), timestamp(a.periods[0].from), timestamp(p.from))
			}
		}
	}
}

func invoices(accounts []account) table {
	return func(row func(...string)) {
		row("invoice_id", "account_id", "invoiced_at", "amount")
		id := 0
		for _, at := range extractTimes() {
			for _, a := range accounts {
				if p, exists := a.at(at); exists && p.cause != cancellation && p.plan().dollars > 0 {
					id++
					row(strconv.Itoa(id), strconv.Itoa(a.id), timestamp(at), strconv.Itoa(p.plan().dollars)+".00")
				}
			}
		}
	}
}

func usageEvents(accounts []account, d dice) table {
	return func(row func(...string)) {
		row("event_id", "account_id", "occurred_at", "kind")
		id, end := 0, yearEnd()
		for _, a := range accounts {
			for _, p := range a.periods {
				longestPause := 2 * p.plan().usedEvery
				for at := p.from; p.cause != cancellation && at.Before(p.to) && at.Before(end); at = at.Add(d.between(time.Second, longestPause)) {
					id++
					event := []string{strconv.Itoa(id), strconv.Itoa(a.id), timestamp(at), d.oneOf("login", "query", "export", "share")}
					row(event...)
					if d.below(eventsPerRepeat) == 0 {
						row(event...)
					}
				}
			}
		}
	}
}

func truth(accounts []account) table {
	return func(row func(...string)) {
		row("account_id", "plan", "status", "valid_from", "valid_to", "cause")
		for _, a := range accounts {
			for _, p := range a.periods {
				row(strconv.Itoa(a.id), p.plan().name, p.status(), timestamp(p.from), timestamp(p.to), string(p.cause))
			}
		}
	}
}
