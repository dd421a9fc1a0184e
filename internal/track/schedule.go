package track

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// Extract is one file, or one copy of a server's rows, with its table and its time.
type Extract struct {
	Path  string
	Table engine.Relation
	At    history.Moment
	// isLast is set for the latest extract of its table in the call.
	isLast bool
	// piped is the copy that ReadPipe made.
	piped *source.File
	// copied is what FromServer read.
	copied   *source.Copy
	followed Followed
}

// ReadPipe copies an extract that comes through a pipe, and leaves a file alone. It comes before the
// database is opened, since the program at the other end may be slow, or may use that database.
func (e *Extract) ReadPipe(stdin io.Reader) (err error) {
	if e.copied == nil && source.IsPipe(e.Path) {
		e.piped, err = source.Open(e.Path, stdin)
	}
	return err
}

// Close removes the copy of a pipe or of a server's rows.
func (e *Extract) Close() error {
	switch {
	case e.piped != nil:
		return e.piped.Close()
	case e.copied != nil:
		return e.copied.Close()
	default:
		return nil
	}
}

// Schedule gives each file its table and time, and puts them in time order.
func Schedule(paths []string, options Options) ([]Extract, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.AtColumn != "" && len(paths) > 1 { // one of them might hold only a part of an extract
		return nil, errors.New("--at-column takes one file, or one folder of partitions")
	}
	names := &fileNames{dates: options.Reading.Dates}
	var extracts []Extract
	for _, path := range paths {
		extract, err := options.place(path, names)
		if err != nil {
			return nil, err
		}
		extracts = append(extracts, extract)
	}
	now := time.Now()
	slices.SortStableFunc(extracts, func(a, b Extract) int {
		return a.At.Resolve(time.UTC, now).Compare(b.At.Resolve(time.UTC, now))
	})
	later := map[engine.Relation]Extract{}
	for i, extract := range slices.Backward(extracts) {
		next, found := later[extract.Table]
		if found && (options.At != nil || extract.At.IsNow() && next.At.IsNow()) {
			return nil, fmt.Errorf("%s and %s would be two states of %s at one time; put a date in each file's name, or track them one by one with --at",
				extract.Path, next.Path, extract.Table)
		}
		extracts[i].isLast, later[extract.Table] = !found, extract
	}
	return extracts, nil
}

func (o Options) place(path string, names *fileNames) (Extract, error) {
	extract := Extract{Path: path}
	if path != source.StandardInput {
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return extract, fmt.Errorf("there is no file %s", path)
		} else if err == nil && info.IsDir() && o.AtColumn == "" {
			return extract, fmt.Errorf("%s is a folder; name the files in it, as in %s/*.csv, or give --at-column if they are partitions", path, strings.TrimRight(path, `/\`))
		}
		var err error
		if extract.Table.Name, extract.At, err = names.read(filepath.Clean(path)); err != nil && o.At == nil && o.AtColumn == "" {
			return extract, fmt.Errorf("%s: %w", path, err)
		}
		// After one slip of the year, that extract would pass for the present state.
		if now := time.Now(); o.At == nil && o.AtColumn == "" && extract.At.Resolve(time.UTC, now).After(now.AddDate(1, 0, 0)) {
			return extract, fmt.Errorf("%s: the date in its name is more than a year from now; rename the file, or give --at", path)
		}
		if strings.HasPrefix(path, "/dev/") {
			extract.Table.Name = ""
		}
	}
	if o.rename(&extract); extract.Table.Name == "" {
		return extract, fmt.Errorf("no table can be named after %q; name one with --as", path)
	}
	return extract, nil
}

// rename lays --at and --as over the time and the table that an extract has by itself.
func (o Options) rename(extract *Extract) {
	if o.At != nil {
		extract.At = *o.At
	}
	if o.AtColumn != "" {
		extract.At = history.Moment{}
	}
	if o.As != "" {
		extract.Table.Name = o.As
		if qualified := engine.ParseRelation(o.As); qualified.Schema != "" {
			extract.Table = qualified
		}
	}
}
