package duckdb

import (
	"context"
	"encoding/json"
	"errors"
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
