package trino

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
)

// qualified fills in the session's defaults, in the lower case that the catalog has.
func (s *session) qualified(r engine.Relation) engine.Relation {
	o := s.db.options
	return engine.Relation{
		Database: strings.ToLower(cmp.Or(r.Database, o.Catalog)), Schema: strings.ToLower(cmp.Or(r.Schema, o.Schema)), Name: strings.ToLower(r.Name),
	}
}

// about fills in a template that asks the catalog about a relation.
func (s *session) about(template string, r engine.Relation) string {
	return render(template, map[string]any{"D": dialect{}, "R": s.qualified(r)})
}

// Relations leaves out the scratch tables, which on other engines no one sees.
func (s *session) Relations(ctx context.Context, beside engine.Relation) ([]engine.Entry, error) {
	entries, err := s.entries(ctx, beside)
	if r := s.run; r != nil && r.draft != nil && r.base == 0 && s.qualified(beside).Beside(r.table.Name) == r.table {
		entries = append(entries, engine.Entry{Name: r.table.Name})
	}
	return slices.DeleteFunc(entries, func(e engine.Entry) bool { return scratchName.MatchString(e.Name) }), err
}

func (s *session) entries(ctx context.Context, beside engine.Relation) (entries []engine.Entry, err error) {
	if r := s.run; r != nil && r.listed != nil && s.qualified(beside).Beside(r.table.Name) == r.table {
		return slices.Clone(r.listed), nil
	}
	err = engine.Each(ctx, s, s.about("relations", beside), func(row *sql.Rows) error {
		var entry engine.Entry
		err := row.Scan(&entry.Name, &entry.IsView)
		entries = append(entries, entry)
		return err
	})
	return entries, err
}

func (s *session) Schema(context.Context) (string, error) { return s.db.options.Schema, nil }

func (s *session) Comment(ctx context.Context, on engine.Relation) (comment string, err error) {
	err = engine.Scan(ctx, s, s.about("comment", on), &comment)
	return comment, err
}

// metadata names one of the tables that Iceberg keeps about a table, given its quoted name.
func metadata(table, kind string) string { return strings.TrimSuffix(table, `"`) + "$" + kind + `"` }

func currentSnapshot(table string) string {
	return "(select coalesce(max(snapshot_id), -1) from " + metadata(table, "refs") + " where name = 'main')"
}

// snapshot identifies a table's present rows. It is zero if there is no such table.
func (s *session) snapshot(ctx context.Context, table string) (id int64, err error) {
	id = -1 // it has had no rows yet
	if err = engine.Scan(ctx, s, "select snapshot_id from "+metadata(table, "refs")+" where name = 'main'", &id); hasCode(err, "TABLE_NOT_FOUND") {
		return 0, nil
	}
	return id, err
}

var (
	tableTail        = regexp.MustCompile(`(?ms)^\)$(.*)`)
	locationProperty = regexp.MustCompile(`(?m)^ +location = '.*',\n|,\n +location = '.*'$`)
)

func cannotRetypeInPlace(err error) bool {
	return strings.Contains(err.Error(), "Cannot change column type") || strings.Contains(err.Error(), "Cannot change type")
}

// replacing gives the words that replace a table's columns and rows in one commit, and keep its comment and properties.
func (s *session) replacing(ctx context.Context, table string) (string, error) {
	var definition string
	if err := s.conn.QueryRowContext(ctx, "show create table "+table).Scan(&definition); err != nil {
		return "", translate(ctx, err)
	}
	tail := strings.TrimPrefix(tableTail.FindString(definition), ")")
	return "create or replace table " + table + locationProperty.ReplaceAllString(tail, "") + " as", nil
}

// rewrite changes a column's type by writing the whole table anew.
func (s *session) rewrite(ctx context.Context, table, column, to string) error {
	columns, err := s.Describe(ctx, "select * from "+table)
	if err != nil {
		return err
	}
	cells := make([]string, len(columns))
	for i, c := range columns {
		if cells[i] = s.Quote(c.Name); strings.EqualFold(cells[i], column) {
			cells[i] = s.Convert(column, c.Type, s.ParseType(to)) + " as " + column
		}
	}
	replace, err := s.replacing(ctx, table)
	if err == nil {
		_, err = s.exec(ctx, fmt.Sprintf("%s select %s from %s", replace, strings.Join(cells, ", "), table))
	}
	return err
}

// Compaction is due with many small files, or with many files of deleted rows, which every read must apply.
func (s *session) Compaction(ctx context.Context, table engine.Relation) (statement string, files int64, err error) {
	const manySmall, manyDeletes, smallBytes = 100, 30, 16 << 20
	var deletes, size int64
	name := s.qualified(table).SQL(s)
	query := render("count files", map[string]string{"Snapshots": metadata(name, "snapshots"), "Current": currentSnapshot(name)})
	if err = engine.Scan(ctx, s, query, &files, &deletes, &size); deletes >= manyDeletes || files >= manySmall && size/files < smallBytes {
		statement = "alter table " + name + " execute optimize"
	}
	if hasCode(err, "TABLE_NOT_FOUND") { // it is not an Iceberg table
		err = nil
	}
	return statement, files, err
}
