package history

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
)

// keyText spells a key as one text that is never NULL. Two keys have the same text only if
// they are equal, and a key keeps its text when its column widens.
func keyText(d engine.Dialect, key []Term) string {
	parts := make([]string, len(key))
	for i, term := range key {
		text := d.Exact(d.Convert(term.SQL, term.Type, engine.TextType()), engine.TextType())
		switch t := term.Type; {
		case t.IsTime():
			text = "replace(replace(" + text + ", '.000000', ''), ' 00:00:00', '')"
		case t.IsNumber() && (t.Kind != engine.Integer || term.Column < 0): // an expression widens with what it reads
			text = render("number as text", text)
		case t.Kind != engine.Integer:
			text = "replace(" + text + ", '|', '||')"
		}
		parts[i] = "coalesce('=' || (" + text + "), '-')"
	}
	return "(" + strings.Join(parts, " || '|' || ") + ")"
}

// resolveKey reads a key against columns, which need not be a table's yet.
func resolveKey(ctx context.Context, session engine.Session, columns []engine.Column, key []string) ([]Term, error) {
	shape := make([]string, len(columns))
	for i, c := range columns {
		shape[i] = cast(session, "null", c.Type) + " as " + session.Quote(c.Name)
	}
	terms := make([]Term, len(key))
	for i, text := range key {
		var err error
		if terms[i], err = ResolveTerm(ctx, session, "select "+strings.Join(shape, ", "), columns, "the key", text); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func sameKey(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
