package source

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// partitions lists the Parquet files below a folder.
func partitions(folder string) (paths []string, err error) {
	err = walkVisible(folder, func(path string) error {
		head, err := (&File{path: path}).head(4)
		if paths = append(paths, path); err == nil && string(head) != "PAR1" {
			return fmt.Errorf("%s is not Parquet, and a folder of partitions can hold nothing else; track other files by their names", path)
		}
		return err
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("the folder %s has no files", folder)
	}
	return paths, err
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
	for _, path := range f.parts {
		if _, err := io.WriteString(to, strings.TrimPrefix(path, filepath.Clean(f.path))); err != nil {
			return err
		}
		if err := (&File{path: path}).read(copyAll); err != nil {
			return err
		}
	}
	return nil
}
