package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ignore "github.com/sabhiram/go-gitignore"

	"asof/dbt"
	"asof/internal/jinja"
	"asof/internal/project/deps"
	"asof/internal/project/document"
)

// Package is the root project or an installed one.
type Package struct {
	Name string
	Dir  string
	// Settings is dbt_project.yml. Its configs are rendered only by Load, since they may need the target.
	Settings *document.Value

	// shownDir is what messages put before the package's paths.
	shownDir string
	// vars are the mappings in which var looks, in order.
	vars []*document.Value
	// yaml renders the package's property files.
	yaml   jinja.Context
	files  []*file
	macros map[string]*macro
	// materializations are the custom ones that fit the target.
	materializations map[string]*jinja.Block
}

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

// Packages lists the root project, and then the installed ones.
func (p *Project) Packages() []*Package { return p.packages }

// Files lists those in the folders that the package's settings name, by their paths from its own.
func (pkg *Package) Files() (paths []string) {
	for _, f := range pkg.files {
		paths = append(paths, f.path)
	}
	return paths
}

func (pkg *Package) shown(path string) string { return filepath.Join(pkg.shownDir, path) }

func (pkg *Package) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(pkg.Dir, path)
}

func (p *Project) readPackage(dir, shownDir string) (*Package, error) {
	pkg := &Package{Dir: dir, shownDir: shownDir}
	settings, err := document.Read(pkg.resolve(FileName), pkg.shown(FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s in %s", FileName, dir)
	}
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"name", "profile", "packages-install-path"} {
		value, err := settings.Get(key).Render(jinja.Context{Globals: p.quiet})
		if err != nil {
			return nil, err
		}
		settings = settings.With(key, value)
	}
	pkg.Settings, pkg.Name = settings, settings.Get("name").Text()
	if pkg.Name == "" {
		return nil, fmt.Errorf("%s gives the project no name", pkg.shown(FileName))
	}
	return pkg, nil
}

func (p *Project) loadPackages() (err error) {
	if p.packages, err = p.installedPackages(); err != nil {
		return err
	}
	for _, pkg := range p.packages {
		later := append([]string{"vars", "on-run-start", "on-run-end", "query-comment"}, hookKeys()...)
		if pkg.Settings, err = pkg.Settings.Render(jinja.Context{Globals: p.quiet}, later...); err != nil {
			return err
		}
		own, root := pkg.Settings.Get("vars"), p.Root.Settings.Get("vars")
		pkg.vars = []*document.Value{p.cliVars, root.Get(pkg.Name), root, own.Get(pkg.Name), own}
		globals := maps.Clone(p.quiet)
		globals["var"] = plainVar(pkg.vars...)
		globals["project_name"] = jinja.FromGo(p.Root.Name)
		pkg.yaml = jinja.Context{Globals: globals}
		if err := pkg.listFiles(); err != nil {
			return err
		}
	}
	if p.defaults, err = document.Parse("", configDefaults); err != nil {
		return err
	}
	return p.loadMacros()
}

func (p *Project) installedPackages() ([]*Package, error) {
	packages := []*Package{p.Root}
	entries, err := os.ReadDir(p.PackagesDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		dir := filepath.Join(p.PackagesDir(), entry.Name())
		if _, err := os.Stat(filepath.Join(dir, FileName)); err != nil {
			continue
		}
		pkg, err := p.readPackage(dir, filepath.Join(filepath.Base(p.PackagesDir()), entry.Name()))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(packages, func(other *Package) bool { return other.Name == pkg.Name }) {
			return nil, fmt.Errorf("%s is a second package named %s; remove one", dir, pkg.Name)
		}
		packages = append(packages, pkg)
	}
	listed, err := deps.Listed(p.Root.Dir)
	if !slices.ContainsFunc(packages, func(pkg *Package) bool { return pkg.Name == dbt.Name }) {
		listed = slices.DeleteFunc(slices.Clone(listed), p.isOwnPackage)
	}
	if installed := len(packages) - 1; err == nil && installed < len(listed) {
		err = listed[0].Errorf("%d packages are listed, and %d installed in %s; run 'asof deps'", len(listed), installed, p.PackagesDir())
	}
	return packages, err
}

// isOwnPackage reports whether an entry of the package list names asof's package, which is there for dbt's sake.
func (p *Project) isOwnPackage(entry *document.Value) bool {
	if local := entry.Get("local").Text(); local != "" {
		pkg, err := p.readPackage(p.Root.resolve(local), local)
		return err == nil && pkg.Name == dbt.Name
	}
	repository := strings.TrimSuffix(entry.Get("git").Text(), ".git")
	return strings.HasSuffix(repository, "/"+dbt.Name) && entry.Get("subdirectory").Text() == "dbt"
}

func (p *Project) packageNamed(name string) *Package {
	if name == p.builtin.Name {
		return p.builtin
	}
	if i := slices.IndexFunc(p.packages, func(pkg *Package) bool { return pkg.Name == name }); i >= 0 {
		return p.packages[i]
	}
	if name == dbt.Name {
		return p.embedded
	}
	return nil
}

// loadEmbeddedPackage makes asof's own package known without deps. An installed copy wins over it.
func (p *Project) loadEmbeddedPackage() error {
	p.embedded = &Package{Name: dbt.Name}
	blocks, err := dbt.Macros(p.env)
	return errors.Join(err, p.embedded.define(blocks, p.Target.Type))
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
