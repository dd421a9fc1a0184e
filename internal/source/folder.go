package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// walkVisible visits the files below a folder. As their writers intend, names that begin with _ or . do not count.
func walkVisible(folder string, visit func(path string) error) error {
	return filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && filepath.Clean(path) != filepath.Clean(folder) && strings.ContainsAny(entry.Name()[:1], "_.")
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil || hidden || entry.IsDir():
			return err
		}
		return visit(path)
	})
}

// partitions lists the files below a folder.
func partitions(folder string) (parts []*File, err error) {
	err = walkVisible(folder, func(path string) error {
		within, err := filepath.Rel(folder, path)
		parts = append(parts, &File{Name: path, path: path, partition: filepath.ToSlash(within)})
		return err
	})
	if err == nil && parts == nil {
		err = fmt.Errorf("the folder %s has no files", folder)
	}
	return parts, err
}

// readPartitions leaves Parquet to DuckDB, which then skips the files that a query does not need.
func (e *Extract) readPartitions(ctx context.Context) error {
	var others []*File
	for _, part := range e.file.parts {
		if head, err := part.head(4); err != nil {
			return err
		} else if string(head) != "PAR1" {
			others = append(others, part)
		}
	}
	switch len(others) {
	case 0:
		return e.readParquet(ctx)
	case len(e.file.parts):
		return e.join(ctx, others)
	default:
		return fmt.Errorf("%s is not Parquet, and other partitions are; move it out of the folder", others[0].Name)
	}
}

// addColumnsOfPath gives a partition the columns that its folders name, as in day=2026-05-31.
func (e *Extract) addColumnsOfPath() {
	for folder := range strings.SplitSeq(path.Dir(e.file.partition), "/") {
		name, escaped, isNamed := strings.Cut(folder, "=")
		if !isNamed || slices.ContainsFunc(e.columns, func(c column) bool { return SameName(c.name, name) }) {
			continue
		}
		value, _ := url.PathUnescape(escaped)
		cell := "nullif(" + e.session.Literal(cmp.Or(value, escaped)) + ", '__HIVE_DEFAULT_PARTITION__')"
		e.columns = append(e.columns, column{name: tidyName(name), cell: cell})
	}
}

// copyBytes gives the file's bytes, or those of each partition after its name.
func (f *File) copyBytes(to io.Writer) error {
	buffer := make([]byte, chunkSize)
	copyAll := func(r *os.File) error {
		_, err := io.CopyBuffer(to, struct{ io.Reader }{r}, buffer)
		return err
	}
	if f.parts == nil {
		return f.read(copyAll)
	}
	for _, part := range f.parts {
		if _, err := io.WriteString(to, part.partition); err != nil {
			return err
		}
		if err := part.read(copyAll); err != nil {
			return err
		}
	}
	return nil
}
