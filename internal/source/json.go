package source

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"asof/internal/engine"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{\s*["}])`)

// jsonFile is an array of objects, a sequence of them, or one object with an array of them in it.
type jsonFile struct {
	text    File
	isArray bool
	// member is the key of the array in a wrapping object.
	member string
}

// readJSON has DuckDB give each value as text, so that it is typed as a CSV cell would be.
func (e *Extract) readJSON(ctx context.Context) error {
	head, err := e.file.head(4096)
	if err != nil {
		return err
	}
	j := &jsonFile{text: *e.file, isArray: bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))}
	e.place, e.explain, e.usualMark = j.place, j.explain, point
	path, err := e.file.sqlPath(e.session)
	if err != nil {
		return err
	}
	reader := map[string]any{"Path": path, "Format": "array", "Largest": longestLine}
	if !j.isArray {
		size, err := j.findWrapper(e.expected.Stored)
		if err != nil {
			return err
		}
		reader["Format"], reader["Largest"] = "unstructured", max(size+1024, longestLine)
		if j.member != "" {
			reader["Member"] = e.session.Literal(pointer(j.member))
		}
	}
	var pointers []string
	err = engine.Each(ctx, e.session, render("json keys", reader), func(row *sql.Rows) error {
		var key string
		if err := row.Scan(&key); err != nil {
			return err
		}
		if len(pointers) == mostColumns {
			return fmt.Errorf("the objects have more than %d different keys; each object must be a row, and each key a column", mostColumns)
		}
		pointers = append(pointers, e.session.Literal(pointer(key)))
		e.columns = append(e.columns, column{name: tidyName(key), cell: fmt.Sprintf("cells[%d]", len(pointers))})
		if c := &e.columns[len(pointers)-1]; c.name == "" {
			c.name = fmt.Sprint("column_", len(pointers))
		}
		return nil
	})
	if err != nil {
		return e.Explain(err)
	}
	// Many programs leave out a key whose value is null, so a column that no row has is not gone.
	present, key := looseNames(e.Names()), looseNames(e.expected.Key)
	for _, name := range e.expected.Previous {
		if !present[looseName(name)] && (len(pointers) == 0 || !key[looseName(name)]) {
			e.columns = append(e.columns, column{name: name, cell: e.cast("null", engine.TextType())})
		}
	}
	if len(e.columns) == 0 {
		return errors.New("the file has no rows, and so no columns; export it again")
	}
	reader["Pointers"] = append(pointers, e.session.Literal(pointer(""))) // the list may not be empty
	e.rows = render("json rows", reader)
	return nil
}

func pointer(key string) string { return "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }

// eachValue visits the rows with their lines, until visit returns false or the JSON breaks.
func (j *jsonFile) eachValue(visit func(value json.RawMessage, line func() int) bool) error {
	return j.text.read(func(r *os.File) error {
		decoder := newRowDecoder(r)
		var value json.RawMessage
		lineAt := func(offset int64) int {
			before, _ := j.text.head(offset)
			return 1 + bytes.Count(bytes.TrimRight(before, " \t\n"), []byte("\n"))
		}
		if j.isArray {
			_, _ = decoder.Token()
		}
		var err error
		for err == nil && decoder.More() {
			if err = decoder.Decode(&value); err == nil &&
				!visit(value, func() int { return lineAt(decoder.InputOffset() - int64(len(value)) + 1) }) {
				return nil
			}
		}
		if err == nil && j.isArray {
			_, err = decoder.Token()
		}
		if err == nil {
			return nil
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("line %d ends the file in the middle of the JSON, so the file looks cut off; export it again", lineAt(1<<62))
		}
		rest, _ := j.text.section(decoder.InputOffset(), 4096)
		start := decoder.InputOffset() + int64(len(rest)-len(bytes.TrimLeft(rest, ", \t\n")))
		if isTooLong(err) {
			return fmt.Errorf("the row that starts on line %d %w", lineAt(start+1), err)
		}
		return fmt.Errorf("the row that starts on line %d is not JSON (%w)", lineAt(start+1), err)
	})
}

func (j *jsonFile) place(n int64) (place string, err error) {
	place = fmt.Sprintf("object %d of %q", n, j.member)
	if j.member != "" {
		return place, nil
	}
	err = j.eachValue(func(_ json.RawMessage, line func() int) bool {
		if n--; n == 0 {
			place = fmt.Sprint("line ", line())
		}
		return n > 0
	})
	return place, err
}

func (j *jsonFile) explain(failure *engine.Error) (explained error) {
	if !strings.Contains(failure.Message, "JSON") && !strings.Contains(failure.Message, "maximum_object_size") {
		return nil
	}
	explained = fmt.Errorf("the file is not JSON with an object for each row: %w", failure)
	if err := j.eachValue(func(value json.RawMessage, line func() int) bool {
		if value[0] != '{' {
			explained = fmt.Errorf("line %d has a value that is not an object; each row must be one, with a key for each column", line())
		}
		return value[0] == '{'
	}); err != nil {
		return err
	}
	return explained
}
