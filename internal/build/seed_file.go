package build

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"asof/internal/jinja"
	"asof/internal/project/document"
	"asof/internal/report"
)

// seedFile is a seed's CSV. Seeds are small enough to keep in a repository, and so in memory.
type seedFile struct {
	delimiter string
	names     []string
	rows      [][]string
}

func (j *job) readSeed() (*seedFile, error) {
	text, err := os.ReadFile(j.node.FilePath())
	if err != nil {
		return nil, err
	}
	delimiter := cmp.Or(j.config.Get("delimiter").Text(), ",")
	if utf8.RuneCountInString(delimiter) != 1 {
		return nil, j.config.Get("delimiter").Errorf(`a delimiter must be one character; for a tab write "\t", in double quotes`)
	}
	return parseSeed(j.node.At.File, text, delimiter)
}

func parseSeed(file string, text []byte, delimiter string) (*seedFile, error) {
	faultAt := func(line int, format string, args ...any) error {
		return document.ErrorAt(jinja.Position{File: file, Line: line, Column: 1}, format, args...)
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if err := document.CheckUTF8(file, text); err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	reader.Comma, _ = utf8.DecodeRuneInString(delimiter)
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	header, err := reader.Read()
	if errors.Is(err, io.EOF) {
		return nil, faultAt(1, "the seed is empty; it needs at least a line of column names")
	} else if err != nil {
		return nil, err
	}
	seed := &seedFile{delimiter: delimiter, names: columnNames(header)}
	for {
		switch row, err := reader.Read(); {
		case errors.Is(err, io.EOF):
			return seed, nil
		case err != nil:
			return nil, err
		case len(row) != len(header):
			line, _ := reader.FieldPos(0)
			return nil, faultAt(line, "this row has %s, and the first line %d; if %q is not what parts them, set the config delimiter",
				report.Counted(int64(len(row)), "cell"), len(header), delimiter)
		default:
			seed.rows = append(seed.rows, row)
		}
	}
}

// columnNames fills in and tells apart the header's names as dbt does: b for a
// second column that has none, and id_2 for a second id.
func columnNames(header []string) []string {
	var names []string
	for i, given := range header {
		name := cmp.Or(given, strings.Repeat(string(rune('a'+i%26)), i/26+1))
		for base, copies := name, 2; slices.Contains(names, name); copies++ {
			name = fmt.Sprintf("%s_%d", base, copies)
		}
		names = append(names, name)
	}
	return names
}
