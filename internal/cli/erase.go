package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

type eraser struct {
	*checker
	consent
	how          history.Erasing
	name, onDisk string
	done         *history.Erasure
}

func (a *app) eraseCommand() *cobra.Command {
	e := new(eraser)
	command := &cobra.Command{
		Use:   "erase TABLE KEY...",
		Short: "Remove one key for good, whole or some of its columns",
		Long: "Remove a key from a history and from all that asof keeps beside it. It cannot be undone.\n" +
			"The ledger keeps a salted hash of the key, by which later runs leave it out.\n" +
			"A key of several columns takes a value for each; NULL stands for a missing one.",
		Example: "  asof erase customers 1002\n  asof erase customers 1002 --columns name,email --yes",
		Args:    takes(2, anyNumber),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("columns") && len(e.how.Columns) == 0 {
				return wrongCallf("--columns is empty; name some, or leave it out to erase the whole key")
			}
			e.name, e.how.Key = args[0], args[1:]
			work := func(dryRun bool) error { return e.erase(command.Context(), dryRun) }
			err := a.inTurn(e.consent, "Erase this for good?", work, e.show, e.row)
			if err == nil && !e.dryRun {
				a.say("done, as run %d; asof's later runs leave it out, but dbt would bring it back from a source that still has it\n%s\n"+
					"tables built from the history, backups and the source itself are as they were", e.done.Run, e.onDisk)
			}
			return err
		},
	}
	command.Flags().StringSliceVar(&e.how.Columns, "columns", nil, "make just these `COLUMNS` NULL in all of the key's versions")
	e.register(command)
	e.checker = &checker{asker: a.newAsker(command)}
	return command
}

func (e *eraser) erase(ctx context.Context, dryRun bool) error {
	return e.withSession(ctx, writeExisting, func(session engine.Session) error {
		subject, err := e.subject(ctx, session, e.name)
		if err != nil {
			return err
		}
		if own := e.ownKey(subject.Table); e.key != nil && own != nil && !slices.EqualFunc(own, subject.Settings.Key, strings.EqualFold) {
			return wrongCallf("the history %s has the key %s, and by another only some of a key's versions would go; leave out --key, and give the value of that key",
				e.name, strings.Join(own, ", "))
		}
		if key := subject.Settings.Key; len(key) != len(e.how.Key) {
			return wrongCallf("give one value for each part of the key (%s)", strings.Join(key, ", "))
		}
		e.how.Table, e.how.Settings, e.how.DryRun, e.onDisk = subject.Table.Relation, subject.Settings, dryRun, keptOnDisk(session.Name())
		e.done, err = history.Erase(ctx, session, e.how)
		return err
	})
}

// ownKey is nil for a table whose key only the flags tell.
func (e *eraser) ownKey(table *history.Table) []string {
	if table.Last != nil {
		return table.Last.Settings.Key
	}
	if n := e.snapshot(e.name); n != nil {
		if settings, err := n.HistorySettings(); err == nil {
			return settings.Key
		}
	}
	return nil
}

func keptOnDisk(engineName string) string {
	switch engineName {
	case "duckdb":
		return "DuckDB keeps the old bytes in its file until it is compacted: copy the database into a new file (COPY FROM DATABASE), and delete the old one"
	case "postgres":
		return "PostgreSQL keeps the old rows on disk until VACUUM FULL of these tables, samples of them until ANALYZE, and its write-ahead log until that is recycled"
	case "trino":
		return "Iceberg keeps the old rows in its files until 'alter table ... execute optimize' on each of these tables, and then expire_snapshots past this moment"
	default:
		return "the engine keeps the old rows in its earlier snapshots of these tables until those expire and their files are removed"
	}
}

func (e *eraser) show() {
	what := "the whole key"
	if e.done.Columns != nil {
		what = strings.Join(e.done.Columns, ", ")
	}
	e.print("%s loses %s", report.Printable(e.name), report.Printable(what))
	for _, place := range e.done.Places {
		e.print("  %s in %s", report.Many(place.Rows, "row"), report.Printable(place.Table))
	}
	e.printEffect(e.done.Effect)
}

func (e *eraser) row(isWritten bool) *row {
	r, rows := new(row), map[string]int64{}
	for _, place := range e.done.Places {
		rows[place.Table] = place.Rows
	}
	r.text("table", e.name)
	r.nested("columns", e.done.Columns)
	r.nested("rows", rows)
	r.effect(e.done.Effect, isWritten)
	return r
}
