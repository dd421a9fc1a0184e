package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/source"
	"asof/internal/track"
)

// changeLog has each signup and change as Debezium would write it, with no schema.
func changeLog(accounts []account) (log []byte) {
	type change struct {
		account
		period
	}
	var changes []change
	for _, a := range accounts {
		for _, p := range a.periods {
			changes = append(changes, change{a, p})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.from.Compare(b.from) })
	for i, c := range changes {
		op := "u"
		if c.cause == signup {
			op = "c"
		}
		log = fmt.Appendf(log, `{"before":null,"after":{"account_id":%d,"name":%q,"plan":%q,"status":%q},`, c.id, c.name, c.plan().name, c.status())
		log = fmt.Appendf(log, `"source":{"table":"accounts","ts_ms":%d,"lsn":%d},"op":%q}`+"\n", c.from.UnixMilli(), i+1, op)
	}
	return log
}

// applyChanges gives a session the history of the change log as a temporary table. It is made
// in a database of its own, so that the project's holds only what dbt can build too.
func applyChanges(ctx context.Context, to engine.Session) (err error) {
	options := track.Options{Key: []string{"account_id"}}
	changes, err := track.OpenChanges(ctx, []string{changesFile}, source.Server{}, nil, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, changes.Close()) }()
	db, err := duckdb.Open(ctx, duckdb.InMemory, duckdb.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if _, err := track.Apply(ctx, session, changes, options); err != nil {
		return err
	}
	return copyHistory(ctx, session, to)
}

func copyHistory(ctx context.Context, from, to engine.Session) (err error) {
	folder, err := os.MkdirTemp("", "asof-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	dump, err := from.Export(ctx, "select * from accounts", filepath.Join(folder, "dump"), to.Name())
	if err != nil {
		return err
	}
	query, _, err := to.Import(ctx, dump, engine.Relation{}, "history")
	if err == nil {
		_, err = to.Exec(ctx, "create temp table accounts_from_log as "+query)
	}
	return err
}
