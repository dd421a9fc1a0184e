package report

import (
	"database/sql"
	"errors"
	"strings"
)

// AsTable returns the rows that fill delivers as a table to put in a message. It is empty if there are none.
func AsTable(fill func(*Rows) error) (string, error) {
	var text strings.Builder
	rows := NewRows(Table, &text)
	if err := errors.Join(fill(rows), rows.Close()); err != nil || rows.Count() == 0 {
		return "", err
	}
	return strings.TrimRight(text.String(), "\n"), nil
}

// Spelt words a cell so that NULL, empty text and spaces at the ends can be told apart.
func Spelt(cell sql.NullString) string {
	switch text := cell.String; {
	case !cell.Valid:
		return "NULL"
	case text == "" || text == "NULL" || strings.TrimSpace(text) != text:
		return "'" + text + "'"
	default:
		return text
	}
}
