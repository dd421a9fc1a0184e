// Package source presents a file as a query that the embedded DuckDB can run.
//
// Reading has two steps. A format (csv.go, json.go, parquet.go, spreadsheet.go)
// gives named cells. Then each column's cells are read as a type (typed.go,
// survey.go), the same way for every format.
package source

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// StandardInput is the path that stands for standard input.
const StandardInput = "-"

// File is one extract. Close removes the working copies made of it.
type File struct {
	// Name is what messages call the file.
	Name     string
	Checksum string

	// path leads to the bytes that are to be read next: the file, or its latest copy.
	path    string
	scratch string
	// parts are the files of a folder of partitions.
	parts []*File
	// partition is a part's path within that folder.
	partition string
	copies    int
	// whenCancelled arranges a call for when the reading is interrupted.
	whenCancelled func(func()) (stop func() bool)
}

// IsPipe reports whether a path can be read only once.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return path == StandardInput || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Open takes a file's checksum. A pipe is copied first.
func Open(path string, stdin io.Reader) (f *File, err error) {
	f = &File{Name: path, path: path}
	if path == StandardInput {
		f.Name = "standard input"
		err = f.replace(func(w io.Writer) error { _, err := io.Copy(w, stdin); return err })
	} else if IsPipe(path) {
		err = f.rewrite(unchanged)
	} else if info, _ := os.Stat(path); info != nil && info.IsDir() {
		f.parts, err = partitions(path)
	}
	hash := xxh3.New()
	if err == nil {
		err = f.copyBytes(hash)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.Checksum = fmt.Sprintf("xxh128:%x", hash.Sum128().Bytes())
	return f, nil
}

// Close ends the use of every query over the file.
func (f *File) Close() error {
	errs := []error{os.RemoveAll(f.scratch)}
	for _, part := range f.parts {
		errs = append(errs, part.Close())
	}
	return errors.Join(errs...)
}

// Expected are the names by which a header is told from a title above it.
type Expected struct {
	// Stored are the history's columns. One that the file spells in another style keeps its stored name.
	Stored []string
	Key    []string
	// Previous are the columns of the previous run.
	Previous []string
}

// Read finds the file's columns.
func (f *File) Read(ctx context.Context, session engine.Session, how How, expected Expected) (*Extract, error) {
	f.whenCancelled = func(call func()) func() bool { return context.AfterFunc(ctx, call) }
	e := &Extract{file: f, session: session, how: how, expected: expected}
	if f.parts != nil {
		if err := e.readPartitions(ctx); err != nil {
			return nil, err
		}
		return e, cmp.Or(e.admitColumns(ctx), e.adoptNames(expected.Stored))
	}
	head, err := f.unpack()
	extension := f.extension()
	switch {
	case err != nil:
	case len(head) == 0:
		err = errEmptyFile
	case bytes.HasPrefix(head, []byte("PAR1")), extension == ".parquet":
		err = e.readParquet(ctx)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), extension == ".xlsx":
		err = e.readSpreadsheet(ctx)
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("this is an old or encrypted Excel file; save it as xlsx or CSV")
	default:
		err = e.readText(ctx, extension)
	}
	if err != nil {
		return nil, err
	}
	return e, cmp.Or(e.admitColumns(ctx), e.adoptNames(expected.Stored))
}

// extension is that of what the file holds, in lower case.
func (f *File) extension() string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(f.Name), ".gz"))
}

// unpack returns the first bytes of what the file holds, which may be gzipped.
func (f *File) unpack() ([]byte, error) {
	head, err := f.head(8)
	if !bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		return head, err
	}
	if err := f.rewrite(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }); err != nil {
		return nil, fmt.Errorf("the gzip file is damaged or cut off (%w); export it again", err)
	}
	return f.head(8)
}

var errEmptyFile = errors.New("the file is empty; export it again")

func (e *Extract) readText(ctx context.Context, extension string) error {
	if err := e.file.decode(e.how); err != nil {
		return err
	}
	head, err := e.file.head(4096)
	if err != nil {
		return err
	}
	switch extension {
	case ".json", ".jsonl", ".ndjson":
		return e.readJSON(ctx)
	case ".csv", ".tsv":
	default:
		if jsonStart.Match(head) {
			return e.readJSON(ctx)
		}
	}
	return e.readCSV(ctx, anySeparator)
}

func (f *File) read(use func(*os.File) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	if f.whenCancelled != nil { // this ends any pass over a large file
		defer f.whenCancelled(func() { _ = file.Close() })()
	}
	return errors.Join(use(file), file.Close())
}

func (f *File) head(size int64) (head []byte, err error) { return f.section(0, size) }

func (f *File) section(offset, size int64) (section []byte, err error) {
	err = f.read(func(r *os.File) error {
		section, err = io.ReadAll(io.NewSectionReader(r, offset, size))
		return err
	})
	return section, err
}

// rewrite goes on with a copy that has passed through a filter.
func (f *File) rewrite(filter func(io.Reader) (io.Reader, error)) error {
	return f.read(func(original *os.File) error {
		filtered, err := filter(original)
		if err != nil {
			return err
		}
		return f.replace(func(w io.Writer) error { _, err := io.Copy(w, filtered); return err })
	})
}

func unchanged(r io.Reader) (io.Reader, error) { return r, nil }

// replace goes on with a new working copy.
func (f *File) replace(write func(io.Writer) error) error {
	path, err := f.workingPath("copy")
	if err != nil {
		return err
	}
	copied, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := errors.Join(write(copied), copied.Close()); err != nil {
		return err
	}
	f.path = copied.Name()
	return nil
}

// workingPath returns a new path that Close will clear.
func (f *File) workingPath(purpose string) (_ string, err error) {
	if f.scratch == "" {
		f.scratch, err = os.MkdirTemp("", "asof-")
	}
	f.copies++
	return filepath.Join(f.scratch, fmt.Sprint(purpose, f.copies)), err
}

// sqlPath spells the path so that DuckDB takes it for neither a pattern nor a URL.
func (f *File) sqlPath(d engine.Dialect) (string, error) {
	absolute, err := filepath.Abs(f.path)
	if absolute = filepath.ToSlash(absolute); err == nil && (!utf8.ValidString(absolute) || strings.Contains(absolute, `\`)) {
		err = f.rewrite(unchanged) // there is no way to spell it
		absolute = f.path
	}
	return d.Literal(duckdb.LiteralPattern(absolute)), err
}
