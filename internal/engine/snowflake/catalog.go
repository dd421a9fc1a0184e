package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"asof/internal/engine"
)

// qualified fills in the profile's defaults, which are SQL.
func (s *session) qualified(r engine.Relation) engine.Relation {
	read := func(name string) string {
		if unquoted := strings.Trim(name, `"`); unquoted != name {
			return unquoted
		}
		return s.Fold(name)
	}
	r = r.Folded(s)
	r.Database, r.Schema = cmp.Or(r.Database, read(s.db.options.Database)), cmp.Or(r.Schema, read(s.db.options.Schema))
	return r
}

// about fills in a template that asks the catalog about a relation.
func (s *session) about(template string, r engine.Relation) string {
	return render(template, map[string]any{"D": dialect{}, "R": r})
}

// Relations leaves out the locks, which are this engine's own affair.
func (s *session) Relations(ctx context.Context, beside engine.Relation) (entries []engine.Entry, err error) {
	schema := s.qualified(beside).Beside("")
	err = engine.Each(ctx, s, s.about("relations", schema), func(row *sql.Rows) error {
		var entry engine.Entry
		err := row.Scan(&entry.Name, &entry.IsView, &entry.IsMaterialized)
		entries, s.seen = append(entries, entry), schema
		return err
	})
	if r := s.run; r != nil && r.table.Beside("") == schema {
		entries = r.withDrafts(entries)
	}
	return slices.DeleteFunc(entries, func(e engine.Entry) bool { return strings.HasSuffix(e.Name, lockEnding) }), err
}

func (s *session) Schema(context.Context) (string, error) {
	return s.qualified(engine.Relation{}).Schema, nil
}

func (s *session) Comment(ctx context.Context, on engine.Relation) (comment string, err error) {
	err = engine.Scan(ctx, s, s.about("comment", s.qualified(on).Beside(on.Name)), &comment)
	return comment, err
}

// Describe asks the server, because the driver does not tell how many digits a timestamp has.
func (s *session) Describe(ctx context.Context, query string) (columns []engine.Column, err error) {
	if verb := verbOf(query); verb != "select" && verb != "with" {
		return nil, &engine.Error{Message: "a query begins with select or with, and not with " + verb}
	}
	if _, err := s.send(ctx, s.run.redirect(render("no rows", query))); err != nil {
		return nil, err
	}
	err = s.eachListed(ctx, "describe result last_query_id()", func(cell map[string]string) {
		columns = append(columns, engine.Column{Name: cell["name"], Type: s.ParseType(cell["type"])})
	})
	return columns, err
}

// eachListed reads the answer to a show or a describe by name, since those gain columns over time.
func (s *session) eachListed(ctx context.Context, statement string, visit func(map[string]string)) error {
	return engine.Each(ctx, s, statement, func(row *sql.Rows) error {
		names, err := row.Columns()
		targets := make([]any, len(names))
		for i := range targets {
			targets[i] = new(sql.NullString)
		}
		if err := errors.Join(err, row.Scan(targets...)); err != nil {
			return err
		}
		cells := map[string]string{}
		for i, name := range names {
			cells[name] = targets[i].(*sql.NullString).String
		}
		visit(cells)
		return nil
	})
}

// relationIn reads a name that asof wrote.
func (s *session) relationIn(table string) engine.Relation {
	parts := []string{"", ""}
	for _, part := range namePart.FindAllString(table, -1) {
		if part[0] == '"' {
			parts = append(parts, strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		} else {
			parts = append(parts, s.Fold(part))
		}
	}
	parts = parts[len(parts)-3:]
	return s.qualified(engine.Relation{Database: parts[0], Schema: parts[1]}).Beside(parts[2])
}
