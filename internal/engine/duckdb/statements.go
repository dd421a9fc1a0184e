package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"asof/internal/engine"
)

// OnlyReads reports whether a text holds nothing but queries, which a read-only
// database can answer. It needs no database, so it can decide how to open one.
func OnlyReads(ctx context.Context, text string) (_ bool, err error) {
	db, err := Open(ctx, InMemory, Options{})
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var tree []byte
	query := "select cast(json_serialize_sql(" + dialect{}.Literal(text) + ") as varchar)"
	if err := db.pool.QueryRowContext(ctx, query).Scan(&tree); err != nil {
		return false, translate(err)
	}
	var verdict struct {
		Error bool
		Kind  string `json:"error_type"`
	}
	err = json.Unmarshal(tree, &verdict)
	return !verdict.Error || verdict.Kind == "parser", err
}

// Run executes any statements and delivers the last one's result. A query streams.
func Run(ctx context.Context, s engine.Session, text string, sink engine.Sink) error {
	earlier, last := splitOffLast(text)
	if last == "" {
		return errors.New("there is no statement to run")
	}
	if earlier != "" {
		if _, err := s.Exec(ctx, earlier); err != nil {
			return err
		}
	}
	if _, err := s.Describe(ctx, last); err == nil {
		return s.Stream(ctx, last, sink)
	}
	return deliverGathered(ctx, s, last, sink)
}

// sqlToken matches a comment, something quoted, or one other character.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|\S`)

// splitOffLast parts the last statement from the ones before it.
func splitOffLast(text string) (earlier, last string) {
	start, end, ended := 0, 0, true
	for _, at := range sqlToken.FindAllStringIndex(text, -1) {
		switch token := text[at[0]:at[1]]; {
		case token == ";":
			ended = true
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case ended:
			earlier, start, end, ended = text[:end], at[0], at[1], false
		default:
			end = at[1]
		}
	}
	return earlier, text[start:end]
}

// deliverGathered is for statements that cannot stand in a subquery. One without rows delivers nothing.
func deliverGathered(ctx context.Context, s engine.Session, statement string, sink engine.Sink) error {
	var columns []engine.Column
	return engine.Each(ctx, s, statement, func(row *sql.Rows) error {
		if columns == nil {
			types, err := row.ColumnTypes()
			for _, t := range types {
				columns = append(columns, engine.Column{Name: t.Name(), Type: ParseType(t.DatabaseTypeName())})
			}
			if err := errors.Join(err, sink.Columns(columns)); err != nil {
				return err
			}
		}
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := row.Scan(targets...); err != nil {
			return err
		}
		cells := make([]sql.NullString, len(columns))
		for i, value := range values {
			cells[i] = sql.NullString{String: spell(value, columns[i].Type), Valid: value != nil}
		}
		return sink.Row(cells)
	})
}

func spell(value any, t engine.Type) string {
	switch value := value.(type) {
	case nil:
		return ""
	case time.Time:
		if t.Kind == engine.Date {
			return value.Format(time.DateOnly)
		}
		return value.Format(time.DateTime + ".999999")
	default:
		if encoded, err := json.Marshal(value); err == nil && t.Kind == engine.Nested {
			return string(encoded)
		}
		return fmt.Sprint(value)
	}
}
