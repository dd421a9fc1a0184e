package postgres

import (
	"context"
	"database/sql"
	"slices"

	"asof/internal/engine"
)

func (s *session) Relations(ctx context.Context, beside engine.Relation) ([]engine.Entry, error) {
	var entries []engine.Entry
	err := engine.Each(ctx, s, render("relations", s.schemaOf(beside)), func(row *sql.Rows) error {
		var entry engine.Entry
		err := row.Scan(&entry.Name, &entry.IsView, &entry.IsMaterialized, &entry.IsPartitioned)
		entries = append(entries, entry)
		return err
	})
	return entries, err
}

func (s *session) Schema(ctx context.Context) (name string, err error) {
	err = engine.Scan(ctx, s, "select coalesce(current_schema(), '')", &name)
	return name, err
}

func (s *session) Comment(ctx context.Context, on engine.Relation) (comment string, err error) {
	err = engine.Scan(ctx, s, "select coalesce(obj_description(cast("+s.Literal(on.SQL(s))+" as regclass), 'pg_class'), '')", &comment)
	return comment, err
}

func (s *session) Indexes(ctx context.Context, table engine.Relation) ([]string, error) {
	return engine.Strings(ctx, s, render("indexes", s.Literal(table.SQL(s))))
}

// Dependents are the views that read these columns, and the views on those.
func (s *session) Dependents(ctx context.Context, table engine.Relation, columns []string) (drop, restore []engine.Statement, err error) {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = s.Literal(column)
	}
	query := render("dependent views", map[string]any{"Table": s.Literal(table.SQL(s)), "Columns": names})
	err = engine.Each(ctx, s, query, func(row *sql.Rows) error {
		var view, definition string
		err := row.Scan(&view, &definition)
		drop = append(drop, engine.Statement{Purpose: "set aside the " + view + ", which reads a column that widens", SQL: "drop " + view})
		restore = append(restore, engine.Statement{Purpose: "restore the " + view, SQL: definition})
		return err
	})
	slices.Reverse(drop)
	return drop, restore, err
}

// Cascades is for engine.Cascades.
func (s *session) Cascades(ctx context.Context, from engine.Relation) ([]string, error) {
	return engine.Strings(ctx, s, render("cascades", s.Literal(from.SQL(s))))
}
