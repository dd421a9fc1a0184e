package history

import (
	"context"
	"errors"
	"math/big"
	"regexp"
	"strings"

	"asof/internal/engine"
	"asof/internal/suggest"
)

// Term is a setting's column or expression, made sure of against a relation.
type Term struct {
	// Text is the setting as it was written.
	Text string
	SQL  string
	Type engine.Type
	// Column is the position of the column that the term names, or -1 for an expression.
	Column int
}

var plainName = regexp.MustCompile(`^[\pL\pN_ ]+$|^"[^"]*"$`)

// ResolveTerm reads text, which the named setting holds, against the columns of query.
func ResolveTerm(ctx context.Context, session engine.Session, query string, columns []engine.Column, setting, text string) (Term, error) {
	names := engine.Names(columns)
	if i := findColumn(names, text); i >= 0 {
		return Term{Text: text, SQL: session.Quote(names[i]), Type: columns[i].Type, Column: i}, nil
	}
	term := Term{Text: text, SQL: enclose(text), Column: -1}
	described, err := session.Describe(ctx, "select "+term.SQL+" as term from (\n"+query+"\n) as source")
	if err != nil && !errors.As(err, new(*engine.Error)) {
		return Term{}, err
	}
	// A bare number or word that an engine takes as a constant is a slip, not an expression.
	isWord := !strings.Contains(text, " ")
	if plainName.MatchString(text) && (err != nil || isWord && !strings.HasPrefix(strings.ToLower(text), "current_")) {
		return Term{}, noSuchColumn(setting, text, names)
	}
	if err != nil {
		return Term{}, refuse("%s holds %q, which is neither a column nor an expression over the columns (%v); %s",
			setting, text, err, suggest.Hint(text, names))
	}
	term.Type = described[0].Type
	return term, nil
}

// findColumn also takes a name in double quotes, as SQL would have it.
func findColumn(names []string, text string) int {
	if i := engine.IndexOfName(names, text); i >= 0 {
		return i
	}
	text = strings.TrimSpace(text)
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return engine.IndexOfName(names, text)
}

func noSuchColumn(setting, text string, names []string) error {
	return refuse("%s names %q, which is not a column of the source; %s", setting, text, suggest.Hint(text, names))
}

// Literal spells a value that a user gave for the term. It does not fit if the term's type cannot hold it.
func (t Term) Literal(ctx context.Context, session engine.Session, value string) (_ string, fits bool) {
	literal := session.Literal(strings.ToValidUTF8(value, "\uFFFD"))
	if t.Type.Kind == engine.Text {
		return literal, true
	}
	typed := cast(session, literal, t.Type)
	var held string
	if err := engine.Scan(ctx, session, "select "+cast(session, typed, engine.TextType()), &held); err != nil {
		return "", false
	}
	asked, isNumber := new(big.Rat).SetString(value)
	stored, isHeldAsNumber := new(big.Rat).SetString(held)
	return typed, !isNumber || !isHeldAsNumber || asked.Cmp(stored) == 0 // or the cast rounded it to another value
}
