package query

import (
	"strconv"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
)

// label spells some values as one text. A single NULL stays NULL.
func label(d engine.Dialect, terms []history.Term) string {
	if len(terms) == 1 {
		return d.Exact(asText(terms[0].SQL), engine.TextType())
	}
	return d.Exact("("+spelt(terms)+")", engine.TextType())
}

func spelt(terms []history.Term) string {
	parts := make([]string, len(terms))
	for i, term := range terms {
		parts[i] = "coalesce(" + asText(term.SQL) + ", 'NULL')"
	}
	return strings.Join(parts, " || ', ' || ")
}

func texts(terms []history.Term) string {
	parts := make([]string, len(terms))
	for i, term := range terms {
		parts[i] = term.Text
	}
	return strings.Join(parts, ", ")
}

// numbered gives the columns that a macro names prefix1, prefix2 and so on.
func numbered(prefix string, count int) []history.Term {
	terms := make([]history.Term, count)
	for i := range terms {
		terms[i].SQL = prefix + strconv.Itoa(i+1)
	}
	return terms
}

func asText(value string) string { return "cast(" + value + " as varchar)" }

// timestamp spells a time as its own clock shows it.
func timestamp(d engine.Dialect, t time.Time) string {
	return "timestamp " + d.Literal(t.Format(time.DateTime+".999999"))
}
