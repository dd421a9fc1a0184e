package snowflake

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
)

// typeChange gives a column another type. Its strings are SQL.
type typeChange struct {
	table, column string
	from, to      engine.Type
	columns       []engine.Column
	// isEmpty is set if the column is NULL throughout.
	isEmpty bool
}

// typeChangeIn knows the statement that ChangeType gives, and leaves alone a user's that says more.
func (d dialect) typeChangeIn(statement string) (typeChange, bool) {
	table, column, name, isOne := engine.TypeChangeIn(statement)
	return typeChange{table: table, column: column, to: d.ParseType(name)}, isOne && bareType.MatchString(name)
}

var bareType = regexp.MustCompile(`^[A-Z_]+(?:\([\d,]+\))?$`)

// isInPlace holds for what Snowflake does by itself: another length of text, or other digits before the point.
func (c typeChange) isInPlace() bool {
	isSameKind := c.from.Kind == c.to.Kind
	return isSameKind && (c.to.Kind == engine.Text && c.to.Holds(c.from) || c.to.Kind == engine.Decimal && c.to.Scale == c.from.Scale)
}

func (c typeChange) losesNothing() bool {
	return c.isEmpty || c.to.Holds(c.from) || c.to.Kind == engine.Text && c.from.Kind != engine.Text
}

// unkept matches what a table's definition may have, and a rewrite would lose.
var unkept = regexp.MustCompile(`(?i)\b(\w+ (access )?policy|with tag|cluster by|primary key|foreign key|unique|not null|(iceberg|hybrid|dynamic) table)\b`)

// examine fills in what the table has now, and refuses a change that cannot be made without loss.
func (s *session) examine(ctx context.Context, c *typeChange) (err error) {
	if c.columns, err = s.Describe(ctx, "select * from "+c.table); err != nil {
		return err
	}
	at := slices.Index(s.quoted(c.columns), c.column)
	if at < 0 {
		return fmt.Errorf("%s has no column %s", c.table, c.column)
	}
	if c.from = c.columns[at].Type; c.isInPlace() {
		return nil
	}
	if err := engine.Scan(ctx, s, "select count("+c.column+") = 0 from "+c.table, &c.isEmpty); err != nil {
		return err
	}
	refuse := func(reason string) error {
		return fmt.Errorf("column %s of %s must go from %s to %s, %s; change its type yourself, or cast it in the source",
			c.column, s.relationIn(c.table), c.from.Name, c.to.Name, reason)
	}
	if c.from.Kind == engine.Float && c.to.Kind == engine.Text && !c.isEmpty {
		return refuse("and Snowflake's text of a float leaves out digits")
	}
	if isScratch(c.table) {
		return nil
	}
	var definition string
	if err := engine.Scan(ctx, s, "select get_ddl('table', "+s.Literal(s.relationIn(c.table).SQL(s))+")", &definition); err != nil {
		return err
	}
	bare := token.ReplaceAllStringFunc(definition, func(word string) string {
		if word[0] == '\'' || word[0] == '"' {
			return "?"
		}
		return word
	})
	if lost := unkept.FindString(bare); lost != "" {
		return refuse("for which Snowflake needs the table written anew, and that would lose its " + strings.ToUpper(lost))
	}
	return nil
}

// changeType rewrites the table in one statement where it must. Its grants and comments stay.
func (s *session) changeType(ctx context.Context, c typeChange) error {
	if err := s.examine(ctx, &c); err != nil {
		return err
	}
	if c.isInPlace() {
		_, err := s.send(ctx, s.ChangeType(c.table, c.column, c.to))
		return err
	}
	cells := s.quoted(c.columns)
	at := slices.Index(cells, c.column)
	if cells[at] = s.Convert(c.column, c.from, c.to); c.isEmpty { // a cast between the two types may not exist
		cells[at] = "null"
	}
	cells[at] = "cast(" + cells[at] + " as " + c.to.Name + ") as " + c.column
	data, comments := map[string]any{"Table": c.table, "Cells": cells, "Kind": "temporary"}, []string{}
	if place := s.relationIn(c.table); !isScratch(c.table) {
		var kind, comment string
		if err := engine.Scan(ctx, s, s.about("kind and comment", place), &kind, &comment); err != nil {
			return err
		}
		data["Kind"], data["Comment"] = kind, s.Literal(comment)
		if err := s.eachListed(ctx, "describe table "+c.table, func(cell map[string]string) {
			if cell["comment"] != "" {
				comments = append(comments, fmt.Sprintf("comment on column %s.%s is %s", c.table, s.Quote(cell["name"]), s.Literal(cell["comment"])))
			}
		}); err != nil {
			return err
		}
	}
	for _, statement := range append([]string{render("rewrite", data)}, comments...) {
		if _, err := s.send(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
