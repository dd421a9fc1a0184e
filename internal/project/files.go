package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	ignore "github.com/sabhiram/go-gitignore"

	"asof/internal/project/document"
)

// file is one of a package's files.
type file struct {
	pkg *Package
	// role is the setting that lists the file's folder, such as model-paths.
	role string
	// path starts at the package, and inFolder at that folder. Both use slashes.
	path, inFolder string
}

const (
	modelPaths    = "model-paths"
	seedPaths     = "seed-paths"
	snapshotPaths = "snapshot-paths"
	analysisPaths = "analysis-paths"
	macroPaths    = "macro-paths"
	testPaths     = "test-paths"
	docsPaths     = "docs-paths"
)

func (f *file) shown() string { return f.pkg.shown(f.path) }

func (f *file) read() (string, error) {
	text, err := os.ReadFile(f.pkg.resolve(f.path))
	return strings.TrimPrefix(string(text), "\uFEFF"), err
}

func (f *file) extension() string { return strings.ToLower(path.Ext(f.path)) }

func (f *file) stem() string { return strings.TrimSuffix(path.Base(f.path), path.Ext(f.path)) }

func (f *file) holdsMacros() bool {
	return f.extension() == ".sql" && (f.role == macroPaths || f.role == testPaths && strings.HasPrefix(f.inFolder, "generic/"))
}

// kind returns the kind of node that the file holds, if it holds any.
func (f *file) kind() Kind {
	switch f.role + " " + f.extension() {
	case modelPaths + " .sql", modelPaths + " .py":
		return Model
	case seedPaths + " .csv":
		return Seed
	case snapshotPaths + " .sql":
		return Snapshot
	case analysisPaths + " .sql":
		return Analysis
	case testPaths + " .sql":
		if !f.holdsMacros() && !strings.HasPrefix(f.inFolder, "fixtures/") {
			return Test
		}
	}
	return ""
}

func (pkg *Package) listFiles() error {
	ignored, err := ignore.CompileIgnoreFile(pkg.resolve(".dbtignore"))
	if errors.Is(err, fs.ErrNotExist) {
		ignored, err = ignore.CompileIgnoreLines(), nil
	}
	for _, kind := range []struct{ role, formerly, folder string }{
		{modelPaths, "source-paths", "models"}, {seedPaths, "data-paths", "seeds"}, {snapshotPaths, "", "snapshots"},
		{analysisPaths, "", "analyses"}, {macroPaths, "", "macros"}, {testPaths, "", "tests"}, {docsPaths, "", ""},
	} {
		folders := pkg.Settings.Get(kind.role).Or(pkg.Settings.Get(kind.formerly)).Or(document.Text(kind.folder))
		for _, folder := range folders.Texts() {
			if folder != "" && err == nil {
				err = pkg.listFolder(kind.role, folder, ignored)
			}
		}
	}
	return err
}

func (pkg *Package) listFolder(role, folder string, ignored *ignore.GitIgnore) error {
	return fs.WalkDir(os.DirFS(pkg.resolve(folder)), ".", func(inFolder string, entry fs.DirEntry, err error) error {
		if inFolder == "." && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", pkg.shown(folder), err)
		}
		path := filepath.ToSlash(filepath.Join(folder, inFolder))
		isEditorsFile := slices.Contains([]byte(".#~"), entry.Name()[0])
		if !entry.IsDir() && !isEditorsFile && !ignored.MatchesPath(path) {
			pkg.files = append(pkg.files, &file{pkg: pkg, role: role, path: path, inFolder: inFolder})
		}
		return nil
	})
}

// filesWhere returns the files of all packages that match, each once even if two settings list its folder.
func (p *Project) filesWhere(matches func(*file) bool) []*file {
	var files []*file
	for _, pkg := range p.packages {
		seen := map[string]bool{}
		for _, f := range pkg.files {
			if matches(f) && !seen[f.path] {
				seen[f.path], files = true, append(files, f)
			}
		}
	}
	return files
}

// readEach reads the files side by side, and returns the results in their order.
func readEach[T any](files []*file, read func(f *file, text string) (T, error)) ([]T, error) {
	results, errs := make([]T, len(files)), make([]error, len(files))
	inParallel(files, func(i int, f *file) {
		var text string
		if text, errs[i] = f.read(); errs[i] == nil {
			results[i], errs[i] = read(f, text)
		}
	})
	return results, errors.Join(errs...)
}
