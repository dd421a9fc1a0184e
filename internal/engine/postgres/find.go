package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"asof/internal/engine"
	"asof/internal/suggest"
)

// Table is a table or a view that a user named.
type Table struct {
	engine.Relation
	// Key is the primary key, if there is one.
	Key []string
}

// FindTable reads a name as SQL would, and failing that, as if its parts were in quotes.
func FindTable(ctx context.Context, s engine.Session, name string) (table Table, err error) {
	for _, spelling := range []string{name, engine.ParseRelation(name).SQL(s)} {
		err = engine.Each(ctx, s, render("find table", s.Literal(spelling)), func(row *sql.Rows) error {
			var part sql.NullString
			err := row.Scan(&table.Schema, &table.Name, &part)
			if part.Valid {
				table.Key = append(table.Key, part.String)
			}
			return err
		})
		if table.Name != "" || err != nil && !errors.As(err, new(*engine.Error)) {
			return table, err
		}
	}
	if err != nil {
		return table, err
	}
	known, err := engine.Strings(ctx, s, render("readable tables", nil))
	if err != nil {
		return table, err
	}
	return table, fmt.Errorf("there is no table %s; %s", name, suggest.Hint(name, known))
}
