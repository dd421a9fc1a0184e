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
		later := append([]string{"vars", OnRunStart, OnRunEnd, "query-comment"}, hookKeys()...)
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
