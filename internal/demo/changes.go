package demo

import (
	"context"
	"errors"
	"fmt"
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
	return duckdb.WithMemory(ctx, func(own engine.Session) error {
		if _, err := track.Apply(ctx, own, changes, options); err != nil {
			return err
		}
		return engine.Transfer(ctx, own, to, "select * from accounts", "history", func(query, _ string) error {
			_, err := to.Exec(ctx, "create temp table accounts_from_log as "+query)
			return err
		})
	})
}
