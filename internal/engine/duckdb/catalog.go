package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"asof/internal/engine"
)

// inSchemaOf selects the rows of a catalog function that are about a relation's schema.
func (s *session) inSchemaOf(relation engine.Relation) string {
	orCurrent := func(name, current string) string {
		if name == "" {
			return current
		}
		return s.Literal(name)
	}
	return fmt.Sprintf("lower(database_name) = lower(%s) and lower(schema_name) = lower(%s)",
		orCurrent(relation.Database, "current_database()"), orCurrent(relation.Schema, "current_schema()"))
}

func (s *session) Relations(ctx context.Context, beside engine.Relation) ([]engine.Entry, error) {
	query := "select table_name, false from duckdb_tables() where " + s.inSchemaOf(beside) +
		" union all select view_name, true from duckdb_views() where not internal and " + s.inSchemaOf(beside)
	var entries []engine.Entry
	err := engine.Each(ctx, s, query, func(row *sql.Rows) error {
		var entry engine.Entry
		err := row.Scan(&entry.Name, &entry.IsView)
		entries = append(entries, entry)
		return err
	})
	return entries, err
}

// aboutTable selects the rows of a catalog function that are about one table.
func (s *session) aboutTable(function string, table engine.Relation) string {
	return " from " + function + "() where " + s.inSchemaOf(table) + " and table_name = " + s.Literal(table.Name)
}

func (s *session) Schema(ctx context.Context) (name string, err error) {
	err = engine.Scan(ctx, s, "select current_schema()", &name)
	return name, err
}

func (s *session) Comment(ctx context.Context, on engine.Relation) (string, error) {
	var comment sql.NullString
	err := engine.Scan(ctx, s, "select comment"+s.aboutTable("duckdb_tables", on)+
		" union all select comment from duckdb_views() where "+s.inSchemaOf(on)+" and view_name = "+s.Literal(on.Name), &comment)
	return comment.String, err
}

func (s *session) Indexes(ctx context.Context, table engine.Relation) ([]string, error) {
	return engine.Strings(ctx, s, "select index_name"+s.aboutTable("duckdb_indexes", table))
}

// definedName matches a table's name in a stored CREATE statement, which lacks the database.
var definedName = regexp.MustCompile(`^(CREATE TABLE |CREATE (?:UNIQUE )?INDEX (?:"[^"]*"|[^" ])+ ON )(?:"[^"]*"|[^"( ])+`)

// Dependents are all of the table's indexes, whichever columns they cover. A dropped
// index stands in the way until the commit, so the table is made anew without them.
func (s *session) Dependents(ctx context.Context, table engine.Relation, _ []string) (drop, restore []engine.Statement, err error) {
	name := table.SQL(s)
	definitions := func(function string) ([]string, error) {
		found, err := engine.Strings(ctx, s, "select sql"+s.aboutTable(function, table))
		for i := range found {
			found[i] = definedName.ReplaceAllString(found[i], "${1}"+strings.ReplaceAll(name, "$", "$$"))
		}
		return found, err
	}
	indexes, err := definitions("duckdb_indexes")
	if len(indexes) == 0 {
		return nil, nil, err
	}
	create, err := definitions("duckdb_tables")
	if err != nil {
		return nil, nil, err
	}
	kept, createAs := s.Scratch(table, "kept")
	steps := []string{createAs + " from " + name, "drop table " + name, strings.TrimSuffix(create[0], ";"), "insert into " + name + " from " + kept, "drop table " + kept}
	query := "select '', comment" + s.aboutTable("duckdb_tables", table) + " union all select column_name, comment" + s.aboutTable("duckdb_columns", table)
	err = engine.Each(ctx, s, query, func(row *sql.Rows) error {
		var column string
		var comment sql.NullString
		err := row.Scan(&column, &comment)
		on := "table " + name
		if column != "" {
			on = "column " + name + "." + s.Quote(column)
		}
		if comment.Valid {
			steps = append(steps, "comment on "+on+" is "+s.Literal(comment.String))
		}
		return err
	})
	return []engine.Statement{{Purpose: "set the indexes aside", SQL: strings.Join(steps, ";\n")}},
		[]engine.Statement{{Purpose: "restore the indexes", SQL: strings.Join(indexes, "\n")}}, err
}
