package report

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"asof/internal/engine"
)

// jsonEncoder writes one array with an object on each line.
type jsonEncoder struct {
	out     *bufio.Writer
	columns []engine.Column
	keys    [][]byte
	line    []byte
	any     bool
}

func (e *jsonEncoder) begin(columns []engine.Column) {
	e.columns = columns
	for _, column := range columns {
		e.keys = append(e.keys, append(appendString(nil, column.Name), ':'))
	}
	_ = e.out.WriteByte('[')
}

func (e *jsonEncoder) row(cells []sql.NullString, _ []bool) {
	line := e.line[:0]
	if e.any {
		line = append(line, ',')
	}
	line = append(line, "\n{"...)
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = AppendJSON(append(line, e.keys[i]...), cell, e.columns[i].Type)
	}
	e.line, e.any = append(line, '}'), true
	_, _ = e.out.Write(e.line)
}

func (e *jsonEncoder) end() {
	if e.any {
		_ = e.out.WriteByte('\n')
	}
	_, _ = e.out.WriteString("]\n")
}

// AppendJSON adds a cell as a JSON value. Numbers keep every digit; those that
// JSON lacks, such as NaN, are strings.
func AppendJSON(to []byte, cell sql.NullString, t engine.Type) []byte {
	if !cell.Valid {
		return append(to, "null"...)
	}
	if t.IsNumber() || t.Kind == engine.Boolean || t.Kind == engine.Nested {
		if raw := append(to, cell.String...); json.Valid(raw[len(to):]) {
			return escapeControls(raw, len(to))
		}
	}
	return appendString(to, cell.String)
}

func appendString(to []byte, text string) []byte {
	if isPlainASCII(text) { // as most text is, and the encoder is slow to start
		to = append(to, '"')
		for i := range len(text) {
			if text[i] == '"' || text[i] == '\\' {
				to = append(to, '\\')
			}
			to = append(to, text[i])
		}
		return append(to, '"')
	}
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return escapeControls(bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), len(to))
}

// escapeControls spells out, from some offset on, what JSON lets stand in a string and a terminal would obey.
func escapeControls(encoded []byte, from int) []byte {
	isObeyed := func(r rune) bool { return r > '~' && isControl(r) }
	if !bytes.ContainsFunc(encoded[from:], isObeyed) {
		return encoded
	}
	rest, escaped := string(encoded[from:]), encoded[:from]
	for _, r := range rest {
		if isObeyed(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
