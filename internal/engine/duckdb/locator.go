package duckdb

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

//go:embed locator.sql
var locatorSQL embed.FS

var renderLocator = engine.Templates(locatorSQL, "locator.sql")

// mostLocated is where fetching rows one by one becomes slower than a scan.
const mostLocated = 32

// Locator finds a key's rows in a large table again and again, without unpacking its whole key column each time.
// It keeps a file with a hash of each row's key, for as long as the database's file stays the same. An index in the
// database would slow every run. A Locator is for one read-only session at a time.
type Locator struct {
	// Folder takes the files.
	Folder string
	// LeastRows is the size from which a table is worth it.
	LeastRows int64

	state string
	// files go by the query that fills them. One that could not be written has no name, and is not tried again.
	files map[string]string
}

// KeyPart is an expression over a table, and the value that is looked for.
type KeyPart struct {
	SQL, Value string
	Type       engine.Type
}

// locating is what locator.sql is filled with.
type locating struct {
	engine.Dialect
	Table, File, RowID string
	Key                []KeyPart
	Rows               []string
}

// Narrow returns a relation that has at least the rows of the table with this key. Where it cannot do better, that is the table.
func (l *Locator) Narrow(ctx context.Context, session engine.Session, table engine.Relation, columns []engine.Column, key []KeyPart) string {
	search := locating{Dialect: session, Table: table.SQL(session), RowID: session.RowID(engine.Entry{}, columns)}
	search.Key = slices.DeleteFunc(slices.Clone(key), func(part KeyPart) bool { return !isText(part) && part.Type.Kind != engine.Integer })
	if search.RowID == "" || !slices.ContainsFunc(key, isText) || !l.covers(ctx, session, table) {
		return search.Table
	}
	if search.File = l.file(ctx, search, session); search.File == "" {
		return search.Table
	}
	var rows string
	if engine.Scan(ctx, session, renderLocator("rows of the key", search), &rows) != nil {
		return search.Table
	}
	if search.Rows = strings.Fields(rows); len(search.Rows) > mostLocated {
		return search.Table
	}
	return renderLocator("located rows", search)
}

// IsOfUse reports that some table is large enough.
func (l *Locator) IsOfUse(ctx context.Context, session engine.Session) bool {
	var largest int64
	return engine.Scan(ctx, session, renderLocator("largest table", nil), &largest) == nil && largest >= l.LeastRows
}

// isText tells the keys that are slow to scan from numbers and times.
func isText(part KeyPart) bool {
	return part.Type.Kind == engine.Text && part.Type.Size == 0 || part.Type.Kind == engine.UUID
}

// covers reports that the table is large and in a file whose state is known. It forgets what it knew of another state.
func (l *Locator) covers(ctx context.Context, session engine.Session, table engine.Relation) bool {
	var path string
	var rows int64
	query := renderLocator("size and file", struct {
		engine.Dialect
		Of engine.Relation
	}{session, table})
	if engine.Scan(ctx, session, query, &rows, &path) != nil || rows < l.LeastRows {
		return false
	}
	state, isKnown := stateOf(path)
	if state != l.state {
		for _, file := range l.files {
			_ = os.Remove(file) // or else it goes with the folder
		}
		l.state, l.files = state, map[string]string{}
	}
	return isKnown
}

// stateOf differs after any write. It is not known while a file system that keeps whole seconds could hide the next one.
func stateOf(path string) (state string, isKnown bool) {
	for _, path := range []string{path, path + ".wal"} {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if written := info.ModTime(); written.Nanosecond() == 0 && time.Since(written) < 3*time.Second {
			return "", false
		}
		state += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
	}
	return state, state != ""
}

func (l *Locator) file(ctx context.Context, search locating, session engine.Session) string {
	query := renderLocator("hashes", search)
	if _, isTried := l.files[query]; !isTried {
		search.File = filepath.Join(l.Folder, fmt.Sprint(len(l.files), ".parquet"))
		if _, err := session.Exec(ctx, renderLocator("write hashes", search)); err != nil {
			_ = os.Remove(search.File) // a scan gives the same answer
			if search.File = ""; errors.Is(ctx.Err(), context.Canceled) {
				return ""
			}
		}
		l.files[query] = search.File
	}
	return l.files[query]
}
