package query

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
)

// scope is a relation whose columns the flags of a command may name.
type scope struct {
	session engine.Session
	// name is for messages, and from is SQL that can follow that word.
	name, from string
	columns    []engine.Column
}

// term reads a column's name or an expression.
func (s scope) term(ctx context.Context, flag, text string) (history.Term, error) {
	term, err := history.ResolveTerm(ctx, s.session, "select * from "+s.from, s.columns, flag, text)
	if errors.As(err, new(*history.Refusal)) {
		return term, wrongCallf("%s", strings.Replace(err.Error(), "a column of the source", "a column of "+s.name, 1))
	}
	return term, err
}

func (s scope) terms(ctx context.Context, flag string, items []string) ([]history.Term, error) {
	var terms []history.Term
	for _, text := range s.split(items) {
		term, err := s.term(ctx, flag, text)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}

// split parts a flag's values at commas, but leaves whole a column's name, and an expression with commas of its own.
func (s scope) split(items []string) (texts []string) {
	for _, item := range items {
		if s.has(item) || strings.ContainsAny(item, `('"`) {
			texts = append(texts, item)
			continue
		}
		for text := range strings.SplitSeq(item, ",") {
			texts = append(texts, strings.TrimSpace(text))
		}
	}
	return texts
}

func (s scope) has(name string) bool { return engine.HasName(engine.Names(s.columns), name) }

var nameAndExpression = regexp.MustCompile(`(?s)^([\pL_][\pL\pN_]*)=(.+)$`)

// chosen reads items of the form COLUMN or NAME=EXPRESSION.
func (s scope) chosen(ctx context.Context, flag string, items []string) (columns []named, err error) {
	var names []string
	for _, text := range s.split(items) {
		var column named
		if parts := nameAndExpression.FindStringSubmatch(text); parts != nil && !s.has(text) {
			column.Name, text = parts[1], parts[2]
		}
		if column.Term, err = s.term(ctx, flag, text); err != nil {
			return nil, err
		}
		switch {
		case column.Name != "":
		case column.Column < 0:
			return nil, wrongCallf("%s holds the expression %q; give it a name, as in NAME=EXPRESSION", flag, text)
		default:
			column.Name = s.columns[column.Column].Name
		}
		if engine.HasName(names, column.Name) {
			return nil, wrongCallf("%s names %q twice", flag, column.Name)
		}
		columns, names = append(columns, column), append(names, column.Name)
	}
	return columns, nil
}
