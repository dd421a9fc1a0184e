package query

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/report"
)

// File writes CSV, JSON or Parquet, as the path's extension says. A failure leaves an earlier file as it was.
type File struct {
	Path string
	// Replace permits replacing what asof did not write. Nothing permits replacing a database.
	Replace bool
}

const parquet = "parquet"

func (f File) format() string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(f.Path), ".")) }

func (f File) check(ctx context.Context, _ engine.Session, _ []*History) error {
	if format := f.format(); format != parquet && format != string(report.CSV) && format != string(report.JSON) {
		return wrongCallf("--out %s is not a file that asof writes; end it in .csv, .json or .parquet", f.Path)
	}
	if folder, err := os.Stat(filepath.Dir(f.Path)); err != nil || !folder.IsDir() {
		return wrongCallf("--out %s: there is no folder %s", f.Path, filepath.Dir(f.Path))
	}
	switch old, err := os.Stat(f.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return wrongCallf("--out %s exists, and is not a plain file", f.Path)
	default:
		return f.checkReplacing(ctx)
	}
}

func (f File) checkReplacing(ctx context.Context) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(file, 16))
	switch err = errors.Join(err, file.Close()); {
	case err != nil:
		return err
	case isDatabase(string(start)):
		return fmt.Errorf("--out would replace the database %s; choose another file", f.Path)
	case f.Replace || slices.Contains([]string{"", "[]"}, strings.TrimSpace(string(start))) || f.holdsResult(ctx):
		return nil
	default:
		return fmt.Errorf("%s exists, and is no earlier result of asof; choose another file for --out, or add --replace", f.Path)
	}
}

// isDatabase knows a DuckDB or SQLite file by its first bytes. DuckDB's begin with a checksum.
func isDatabase(start string) bool {
	return len(start) > 8 && strings.HasPrefix(start[8:], "DUCK") && strings.Contains(start, "\x00") || start == "SQLite format 3\x00"
}

// holdsResult looks for a column that only a join or a dimension adds, since a file has no place for a comment.
func (f File) holdsResult(ctx context.Context) bool {
	var columns []engine.Column
	err := duckdb.WithMemory(ctx, func(embedded engine.Session) error {
		path, err := filepath.Abs(f.Path)
		if err == nil {
			columns, err = embedded.Describe(ctx, "select * from "+readFile(embedded, f.format(), path))
		}
		return err
	})
	return err == nil && slices.ContainsFunc(columns, func(c engine.Column) bool {
		return strings.HasSuffix(c.Name, asofMatch) || c.Name == isStretched || c.Name == miniKey
	})
}

func readFile(d engine.Dialect, format, path string) string {
	return "read_" + format + "(" + d.Literal(duckdb.LiteralPattern(path)) + ", hive_partitioning = false)"
}

func (f File) deliver(ctx context.Context, w *work, r result) error {
	partial, err := filepath.Abs(f.Path + "." + strings.ToLower(rand.Text()[:6]) + ".tmp")
	if err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.permissions())
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", f.Path, failure.Err)
	}
	if f.format() == parquet {
		err = writeParquet(ctx, w, r, partial)
	} else {
		rows := report.NewRows(report.Format(f.format()), file)
		err = errors.Join(Printed{rows}.deliver(ctx, w, r), rows.Close())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(partial, f.Path)
	}
	if err != nil {
		_ = os.Remove(partial) // DuckDB may have removed it already
	}
	return err
}

func (f File) permissions() fs.FileMode {
	if old, err := os.Stat(f.Path); err == nil {
		return old.Mode().Perm()
	}
	return 0o666
}

func writeParquet(ctx context.Context, w *work, r result, path string) error {
	copyTo := func(session engine.Session, query string) error {
		_, err := session.Exec(ctx, render("copy to parquet", map[string]string{"Query": query, "Path": session.Literal(path)}))
		return err
	}
	query := r.selectFrom(w, r.subquery(), false)
	if isEmbedded(w) {
		if err := copyTo(w, query); err != nil {
			return err
		}
		return r.look(readFile(w, parquet, path))
	}
	table, err := w.keep(ctx, "result", query)
	if err == nil {
		err = r.look(table)
	}
	if err == nil {
		err = w.Commit(ctx) // an export has a transaction of its own
	}
	if err != nil {
		return err
	}
	err = duckdb.WithMemory(ctx, func(embedded engine.Session) error {
		return engine.Transfer(ctx, w, embedded, "select * from "+table, "result", func(query, _ string) error { return copyTo(embedded, query) })
	})
	return errors.Join(err, w.begin(ctx))
}
