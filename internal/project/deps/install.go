package deps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"asof/internal/jinja"
	"asof/internal/project/document"
)

// DefaultGitHost is where the hub's packages have their repositories.
const DefaultGitHost = "https://github.com"

const projectFile = "dbt_project.yml"

// Options say what to install, and where.
type Options struct {
	ProjectDir, InstallDir string
	// GitHost stands in place of DefaultGitHost, for a mirror.
	GitHost string
	// Upgrade leaves package-lock.yml unread.
	Upgrade bool
	// Context renders the package lists.
	Context jinja.Context
}

// Package is an installed package.
type Package struct {
	Name, Version string
	// From is the hub's name for it, its repository or its folder, as the list gives it.
	From string

	dir     string
	isLocal bool
	release *semver.Version
}

// Install fetches the listed packages and theirs. It replaces the installed ones
// only once it has them all.
func Install(ctx context.Context, options Options) (_ []Package, err error) {
	in := &installer{Options: options, wanted: map[string][]string{}}
	if !options.Upgrade {
		if in.locked, err = readList(options.ProjectDir, "package-lock.yml"); err != nil {
			return nil, err
		}
	}
	if listed, err := Listed(options.ProjectDir); err != nil || listed == nil {
		return nil, err
	}
	if holds(options.InstallDir, options.ProjectDir) {
		return nil, fmt.Errorf("packages-install-path is %s, which holds the project itself; give the packages a folder of their own", options.InstallDir)
	}
	if err := os.MkdirAll(options.InstallDir, 0o777); err != nil {
		return nil, err
	}
	if in.staging, err = os.MkdirTemp(options.InstallDir, ".staging"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(in.staging)) }()
	for err = errNarrowed; errors.Is(err, errNarrowed); {
		err = in.fetchAll(ctx)
	}
	for i := len(in.packages) - 1; i >= 0 && err == nil; i-- { // a package may lie inside one before it
		err = in.place(in.packages[i])
	}
	if err != nil {
		return nil, err
	}
	return in.packages, in.removeOthers()
}

// removeOthers takes out the packages that are no longer listed, whose models would still be built.
func (in *installer) removeOthers() error {
	entries, err := os.ReadDir(in.InstallDir)
	for i := 0; i < len(entries) && err == nil; i++ {
		dir, _ := absolute(in.InstallDir, entries[i].Name()) // place has done the same
		_, notPackage := os.Stat(filepath.Join(dir, projectFile))
		if notPackage == nil && !slices.ContainsFunc(in.packages, func(pkg Package) bool { return pkg.Name == entries[i].Name() || holds(dir, pkg.dir) }) {
			err = os.RemoveAll(dir)
		}
	}
	return err
}

// errNarrowed starts the work again, now that more is known of a package's versions.
var errNarrowed = errors.New("a package's versions were narrowed")

type installer struct {
	Options
	staging string
	locked  []*document.Value
	// wanted holds every constraint seen so far on each hub package.
	wanted   map[string][]string
	packages []Package
}

// fetchAll goes breadth first, so that the root project's choices win.
func (in *installer) fetchAll(ctx context.Context) error {
	in.packages = nil
	for queue := []string{in.ProjectDir}; len(queue) > 0; queue = queue[1:] {
		listed, err := Listed(queue[0])
		if err != nil {
			return err
		}
		for _, written := range listed {
			pkg, err := in.fetch(ctx, queue[0], written)
			if err != nil {
				return written.Errorf("%w", err)
			}
			if pkg != nil && !slices.ContainsFunc(in.packages, func(other Package) bool { return other.Name == pkg.Name }) {
				in.packages, queue = append(in.packages, *pkg), append(queue, pkg.dir)
			}
		}
	}
	return nil
}

// fetch returns nil for a hub package that it already has.
func (in *installer) fetch(ctx context.Context, listDir string, written *document.Value) (pkg *Package, err error) {
	entry, err := written.Render(in.Context)
	if err != nil {
		return nil, err
	}
	switch local, url := entry.Get("local").Text(), entry.Get("git").Text(); {
	case local != "":
		pkg = &Package{From: local, isLocal: true}
		pkg.dir, err = absolute(listDir, local)
	case url != "":
		revision := cmp.Or(entry.Get("revision").Text(), "HEAD")
		pkg = &Package{From: written.Get("git").Text(), Version: revision}
		if !strings.Contains(url, ":") {
			url, _ = absolute(listDir, url) // if that fails, git says so
		}
		if commit := in.lockedAt("git", pkg.From, "revision"); entry.Get("revision").IsNull() && commit != "" {
			revision = commit
		}
		pkg.dir, err = checkOut(ctx, in.staging, url, revision)
		pkg.dir = filepath.Join(pkg.dir, entry.Get("subdirectory").Text())
	case entry.Get("package") != nil:
		pkg, err = in.fetchFromHub(ctx, entry.Get("package").Text(), entry.Get("version").Texts())
	default:
		err = errors.New("asof installs packages given by package, git or local; give this one's git repository")
	}
	if pkg == nil || err != nil {
		return nil, err
	}
	settings, err := document.Read(filepath.Join(pkg.dir, projectFile), pkg.From+"/"+projectFile)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no %s", pkg.From, projectFile)
	}
	if pkg.Name = settings.Get("name").Text(); err == nil && (pkg.Name != filepath.Base(pkg.Name) || strings.HasPrefix(pkg.Name, ".")) {
		err = fmt.Errorf("%s has the name %q, which no package can have", pkg.From, pkg.Name)
	}
	return pkg, err
}

// holds reports whether path is the folder or lies in it.
func holds(folder, path string) bool {
	folder, _ = filepath.Abs(folder) // both exist or can be made, so both have one
	path, _ = filepath.Abs(path)
	way, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(way)
}

func absolute(base, path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Abs(filepath.Join(base, path))
}

func (in *installer) lockedAt(kind, from, field string) string {
	if i := slices.IndexFunc(in.locked, func(entry *document.Value) bool { return entry.Get(kind).Text() == from }); i >= 0 {
		return in.locked[i].Get(field).Text()
	}
	return ""
}

func (in *installer) fetchFromHub(ctx context.Context, hubName string, versions []string) (*Package, error) {
	in.wanted[hubName] = append(in.wanted[hubName], versions...)
	constraint, err := semver.NewConstraint(cmp.Or(strings.Join(in.wanted[hubName], ", "), "*"))
	if err != nil {
		return nil, fmt.Errorf("cannot read the version of %s: %w", hubName, err)
	}
	if i := slices.IndexFunc(in.packages, func(pkg Package) bool { return pkg.From == hubName }); i >= 0 {
		if !constraint.Check(in.packages[i].release) {
			return nil, errNarrowed
		}
		return nil, nil
	}
	var url string
	var all []*semver.Version
	for _, url = range hubRepositories(cmp.Or(in.GitHost, DefaultGitHost), hubName) {
		if all, err = releases(ctx, url); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find the repository of %s; list it with git and revision instead (%w)", hubName, err)
	}
	fitting := slices.DeleteFunc(all, func(v *semver.Version) bool { return !constraint.Check(v) })
	if len(fitting) == 0 {
		return nil, fmt.Errorf("no release of %s fits all of %s", hubName, strings.Join(slices.Compact(slices.Sorted(slices.Values(in.wanted[hubName]))), ", "))
	}
	release, locked := slices.MaxFunc(fitting, (*semver.Version).Compare), in.lockedAt("package", hubName, "version")
	if i := slices.IndexFunc(fitting, func(v *semver.Version) bool { return v.String() == locked }); i >= 0 {
		release = fitting[i]
	}
	dir, err := checkOut(ctx, in.staging, url, release.Original())
	return &Package{From: hubName, Version: release.String(), dir: dir, release: release}, err
}

// place links to a local package, so that edits to it show at once.
func (in *installer) place(pkg Package) error {
	destination, err := absolute(in.InstallDir, pkg.Name)
	if err != nil || destination == pkg.dir {
		return err
	}
	if err := os.RemoveAll(destination); err != nil {
		return err
	}
	switch {
	case !pkg.isLocal:
		return os.Rename(pkg.dir, destination)
	case !holds(in.staging, pkg.dir) && os.Symlink(pkg.dir, destination) == nil:
		return nil
	default:
		return os.CopyFS(destination, os.DirFS(pkg.dir))
	}
}
