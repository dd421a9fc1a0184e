package history

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"asof/internal/engine"
)

// valueSink gathers the cells of a result, but for its first column.
type valueSink struct {
	values map[string]bool
	rows   int64
}

func (*valueSink) Columns([]engine.Column) error { return nil }

func (s *valueSink) Row(cells []sql.NullString) error {
	s.rows++
	for _, cell := range cells[1:] {
		s.values[cell.String] = true
	}
	return nil
}

// searchMessages finds the examples in the ledger. Such a message goes whole, since the gaps in it would tell too much.
func (e *erasing) searchMessages(ctx context.Context) error {
	if !e.table.Has(Ledger) {
		return nil
	}
	for _, part := range e.how.Key {
		e.values[part] = e.values[part] || e.done.Columns == nil
	}
	ledger := e.table.Companion(Ledger)
	var runs, unowned []int64
	err := engine.Each(ctx, e.session, render("messages with examples", ledger.SQL(e.session)), func(row *sql.Rows) error {
		var run int64
		var message string
		err := row.Scan(&run, &message)
		for value, isErased := range e.values {
			if isErased && quotes(message, value) {
				runs = append(runs, run)
				return err
			}
		}
		if quotesCell(message) {
			unowned = append(unowned, run)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot read the ledger %s: %w", ledger, err)
	}
	// These are no sign that the key exists, so a mistyped one is still refused.
	if runs != nil || e.done.Places != nil || e.wasErasedBefore() {
		runs = append(runs, unowned...)
	}
	if runs != nil {
		e.statements = append(e.statements, engine.Statement{
			Purpose: "erase the examples in the ledger", SQL: render("erase messages", map[string]string{"Ledger": ledger.SQL(e.session), "Runs": listNumbers(runs)}),
		})
		e.done.Places = append(e.done.Places, ErasedRows{ledger.Name, int64(len(runs))})
	}
	return nil
}

// quotesCell reports that a message has a cell which could not be read. It does not say whose that is.
func quotesCell(message string) bool { return strings.Contains(message, `" in column "`) }

// quotes reports that a value stands in a message as a word of its own. Of a long one, which may have been cut, the start will do.
func quotes(message, value string) bool {
	const telling = 20
	if letters := []rune(value); len(letters) > telling {
		return strings.Contains(message, string(letters[:telling]))
	}
	isInWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := 0; value != ""; at++ {
		found := strings.Index(message[at:], value)
		if found < 0 {
			break
		}
		if at += found; !isInWord(utf8.DecodeLastRuneInString(message[:at])) && !isInWord(utf8.DecodeRuneInString(message[at+len(value):])) {
			return true
		}
	}
	return false
}
