// Package sqltree reads a user's query with DuckDB's parser, whichever engine it is written for.
//
// The parser gives a tree (tree.go) with one offset for each part. Where a part ends, and where
// clauses and CTEs stand, is worked out from the statement's tokens (tokens.go, spans.go).
package sqltree

import (
	"context"
	"encoding/json"
	"fmt"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

// Parser is not safe for concurrent use, and nor are its statements.
type Parser struct {
	ctx     context.Context
	session engine.Session
}

// Open returns a parser, which must be closed.
func Open(ctx context.Context) (*Parser, error) {
	session, err := duckdb.OpenMemory(ctx)
	if err != nil {
		return nil, err
	}
	return &Parser{ctx, session}, nil
}

// Close ends the use of the parser and of its statements.
func (p *Parser) Close() error { return p.session.Close() }

// Statement is one query, with its text.
type Statement struct {
	SQL    string
	Query  *Query
	parser *Parser
	tokens []token
}

// Unreadable is SQL that is not one query, or not one that DuckDB's parser knows.
type Unreadable struct {
	Reason string
	At     Offset
}

func (e *Unreadable) Error() string { return "DuckDB's parser cannot read the SQL: " + e.Reason }

// Parse reads one query.
func (p *Parser) Parse(sql string) (*Statement, error) {
	query, err := p.tree(sql)
	if err != nil {
		return nil, err
	}
	return &Statement{SQL: sql, Query: query, parser: p, tokens: tokenize(sql)}, nil
}

func (p *Parser) tree(sql string) (*Query, error) {
	var text []byte
	serialize := "select cast(json_serialize_sql(" + p.session.Literal(withPlainSpaces(sql)) + ", skip_null := true, skip_empty := true, skip_default := true) as varchar)"
	if err := engine.Scan(p.ctx, p.session, serialize, &text); err != nil {
		return nil, err
	}
	var parsed struct {
		Statements []Subquery
		Reason     string `json:"error_message"`
		Position   Offset `json:",string"`
	}
	switch err := json.Unmarshal(text, &parsed); {
	case err != nil:
		return nil, &Unreadable{Reason: err.Error()}
	case parsed.Reason != "":
		return nil, &Unreadable{parsed.Reason, parsed.Position}
	case len(parsed.Statements) != 1:
		return nil, &Unreadable{Reason: fmt.Sprintf("it holds %d statements, not one", len(parsed.Statements))}
	}
	return parsed.Statements[0].Query, nil
}
