package engine

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Run executes any statements and delivers the last one's result. A query streams.
func Run(ctx context.Context, s Session, text string, sink Sink) error {
	earlier, last := SplitOffLast(text)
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

// sqlToken matches a comment, something quoted, the start of a dollar quote, a word, or one other character.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[\pL_][\pL\d_]*)?\$|\w[\w$]*|\S`)

// SplitOffLast parts the last statement from the ones before it.
func SplitOffLast(text string) (earlier, last string) {
	spans := append([][2]int{{}, {}}, statementSpans(sqlToken, text)...)
	before, final := spans[len(spans)-2], spans[len(spans)-1]
	return text[:before[1]], text[final[0]:final[1]]
}

// Split parts statements. One that stands alone keeps the comments around it.
func Split(text string) []string { return SplitBy(sqlToken, text) }

// SplitBy is Split for an engine that quotes or comments in its own way.
func SplitBy(tokens *regexp.Regexp, text string) (statements []string) {
	if !strings.Contains(text, ";") && strings.TrimSpace(text) != "" {
		return []string{text}
	}
	for _, span := range statementSpans(tokens, text) {
		statements = append(statements, text[span[0]:span[1]])
	}
	return statements
}

// statementSpans has where each statement starts and ends.
func statementSpans(tokens *regexp.Regexp, text string) (spans [][2]int) {
	for next, ended := 0, true; ; {
		at := tokens.FindStringIndex(text[next:])
		if at == nil {
			return spans
		}
		at[0], at[1] = at[0]+next, at[1]+next
		token := text[at[0]:at[1]]
		if len(token) > 1 && token[0] == '$' {
			_, after, _ := strings.Cut(text[at[1]:], token)
			at[1] = len(text) - len(after)
		}
		switch next = at[1]; {
		case token == ";":
			ended = true
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") || strings.HasPrefix(token, "//"):
		case ended:
			spans, ended = append(spans, [2]int{at[0], at[1]}), false
		default:
			spans[len(spans)-1][1] = at[1]
		}
	}
}

// deliverGathered is for statements that cannot stand in a subquery. One without rows delivers nothing.
func deliverGathered(ctx context.Context, s Session, statement string, sink Sink) error {
	var columns []Column
	return Each(ctx, s, statement, func(row *sql.Rows) error {
		if columns == nil {
			types, err := row.ColumnTypes()
			for _, t := range types {
				columns = append(columns, Column{Name: t.Name(), Type: s.ParseType(t.DatabaseTypeName())})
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

func spell(value any, t Type) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []byte:
		if t.Kind == Binary {
			return fmt.Sprintf(`\x%x`, value)
		}
		return string(value)
	case time.Time:
		if t.Kind == Date {
			return value.Format(time.DateOnly)
		}
		return value.Format(time.DateTime + ".999999")
	default:
		if encoded, err := json.Marshal(value); err == nil && t.Kind == Nested {
			return string(encoded)
		}
		return fmt.Sprint(value)
	}
}
