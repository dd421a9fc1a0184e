// Package project loads a dbt project into a graph, and compiles its nodes.
//
// Open reads dbt_project.yml and the profile. Load then reads the packages, their
// macros (macros.go), their files (files.go, code.go) and what YAML says of them
// (properties.go, sources.go, tests.go), renders each node once to learn its
// config and parents (parse.go), and links the nodes (link.go). A fault in one
// node stays with that node, so the rest of the project can still run. A Scope
// (scope*.go) is what a node's templates see.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
	"asof/internal/project/api"
	"asof/internal/project/document"
	"asof/internal/project/profile"
)

// FileName is the file that makes a folder a project.
const FileName = "dbt_project.yml"

// Options are the parts of a command line that bear on a project.
type Options struct {
	Dir, ProfilesDir, Profile, Target, TargetPath string
	// Vars is a YAML mapping.
	Vars string
	// Threads, if set, wins over the profile's.
	Threads int
	// Command, FullRefresh and FailFast are what templates find in flags.
	Command               string
	FullRefresh, FailFast bool
	// StoreFailures keeps the rows of each data test whose config does not say otherwise.
	StoreFailures bool
	// Log receives warnings and what templates print. Many goroutines may call it.
	Log func(string)
}

// Project is a dbt project with one target.
type Project struct {
	Options      Options
	Root         *Package
	Target       *profile.Target
	InvocationID string
	StartedAt    time.Time

	// Nodes are the enabled nodes, each after its parents. Load fills them in.
	Nodes []*Node
	// Disabled are the nodes that the project has switched off.
	Disabled []*Node

	packages []*Package // the root first
	builtin  *Package
	embedded *Package
	cliVars  *document.Value
	env      *jinja.Environment
	// quiet is for loading, where dbt's templates run only to show what they need.
	globals, quiet jinja.Vars
	defaults       *document.Value
	named          map[string][]*Node
	hooks          []*Node
	warned         sync.Map
	docs           func() map[string]string
	graph          func() starlark.Value
	graphLock      sync.Mutex
}

// Find returns the nearest folder, from the current one upward, that holds a project.
func Find() (dir string, found bool) {
	dir = "."
	for absolute, _ := os.Getwd(); ; absolute, dir = filepath.Dir(absolute), filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, FileName)); err == nil {
			return dir, true
		}
		if absolute == filepath.Dir(absolute) {
			return "", false
		}
	}
}

// Open reads what it takes to connect: the project's file and its profile.
func Open(options Options) (*Project, error) {
	p, err := OpenWithoutProfile(options)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(options.Profile, p.Root.Settings.Get("profile").Text())
	if name == "" {
		return nil, fmt.Errorf("%s names no profile; add one, such as 'profile: %s'", FileName, p.Root.Name)
	}
	path, err := profile.Find(options.ProfilesDir, options.Dir)
	if err != nil {
		return nil, err
	}
	if p.Target, err = profile.Load(path, name, options.Target, p.SecretContext()); err != nil {
		return nil, err
	}
	p.Target.Threads = cmp.Or(options.Threads, p.Target.Threads)
	target := p.Target.Public().Jinja()
	target.Freeze()
	p.globals["target"], p.quiet["target"] = target, target
	classes := api.Classes(p.Target.Type)
	classes.Freeze()
	p.globals["api"], p.quiet["api"] = classes, classes
	return p, nil
}

// OpenWithoutProfile reads just the project's file, which is enough to install its packages.
func OpenWithoutProfile(options Options) (_ *Project, err error) {
	p := &Project{Options: options, InvocationID: uuid.NewString(), StartedAt: time.Now(), env: newEnvironment()}
	if p.cliVars, err = document.Parse("--vars", []byte(options.Vars)); err != nil {
		return nil, err
	}
	if p.cliVars != nil && !p.cliVars.IsMapping() {
		return nil, errors.New(`--vars takes a YAML mapping, such as '{start: 2026-01-01}'; mind the space after the colon`)
	}
	p.globals, p.quiet = p.newGlobals(options.Log, p.Warn), p.newGlobals(func(string) {}, func(error) {})
	p.docs, p.graph = sync.OnceValue(p.readDocs), sync.OnceValue(p.flatGraph)
	p.Root, err = p.readPackage(options.Dir, "")
	return p, err
}

// Load reads the nodes. It fails only for a fault that could touch any of them.
func (p *Project) Load() error {
	if err := p.loadPackages(); err != nil {
		return err
	}
	nodes, err := p.applyProperties(p.readFiles())
	if err != nil {
		return err
	}
	p.hooks = p.operations()
	nodes = append(nodes, p.hooks...)
	parse := func(_ int, n *Node) { p.parse(n) }
	inParallel(nodes, parse)
	tests := p.genericTests(nodes)
	inParallel(tests, parse)
	p.link(append(nodes, tests...))
	p.warnOfUnknownKeys()
	p.warnOfStrayConfigs()
	p.warnOfUnusedPaths()
	return nil
}

// TargetDir returns the folder for compiled SQL and other artifacts.
func (p *Project) TargetDir() string {
	return p.Root.resolve(cmp.Or(p.Options.TargetPath, p.Root.Settings.Get("target-path").Text(), "target"))
}

// PackagesDir returns the folder of the installed packages.
func (p *Project) PackagesDir() string {
	return p.Root.resolve(cmp.Or(p.Root.Settings.Get("packages-install-path").Text(), "dbt_packages"))
}

// behaves reports whether the project has switched on one of dbt's behaviour flags.
func (p *Project) behaves(flag string) bool { return p.Root.Settings.Get("flags", flag).Bool(false) }

// Warn logs a warning, once however often it is given.
func (p *Project) Warn(warning error) {
	if _, seen := p.warned.LoadOrStore(warning.Error(), true); !seen {
		p.Options.Log("warning: " + warning.Error())
	}
}

// HasWarned reports whether Warn has been called.
func (p *Project) HasWarned() bool {
	for range p.warned.Range {
		return true
	}
	return false
}

// SecretContext renders the two files that may read secrets: profiles and package lists.
func (p *Project) SecretContext() jinja.Context {
	globals := maps.Clone(p.quiet)
	globals["env_var"] = api.EnvVar(true)
	return jinja.Context{Globals: globals}
}

func (p *Project) newGlobals(log func(string), warn func(error)) jinja.Vars {
	globals, o := api.Globals(log, warn), p.Options
	flags := api.Dict("WHICH", o.Command, "FULL_REFRESH", o.FullRefresh, "FAIL_FAST", o.FailFast, "EMPTY", false, "STORE_FAILURES", o.StoreFailures)
	arguments := api.Dict("which", o.Command, "full_refresh", o.FullRefresh, "vars", p.cliVars.Or(document.Mapping()).Jinja(),
		"invocation_command", "asof "+o.Command, "project_dir", o.Dir, "target", api.OrNone(o.Target))
	maps.Copy(globals, jinja.Vars{
		"flags":                flags,
		"invocation_args_dict": arguments,
		"invocation_id":        starlark.String(p.InvocationID),
		"thread_id":            starlark.String("MainThread"),
		"run_started_at":       pymodules.Datetime(p.StartedAt.UTC().Truncate(time.Microsecond)),
		"var":                  plainVar(p.cliVars),
	})
	for value := range maps.Values(globals) {
		value.Freeze()
	}
	return globals
}

// plainVar is var as YAML files have it: the first mapping that sets a name wins, and its value is not rendered.
func plainVar(sources ...*document.Value) starlark.Value {
	return api.Var(func(name string) (starlark.Value, error) {
		if value := firstOf(sources, name); value != nil {
			return value.Jinja(), nil
		}
		return nil, nil
	}, true)
}

func firstOf(mappings []*document.Value, key string) *document.Value {
	if i := slices.IndexFunc(mappings, func(m *document.Value) bool { return m.Get(key) != nil }); i >= 0 {
		return mappings[i].Get(key)
	}
	return nil
}

func newEnvironment() *jinja.Environment {
	// These give text a type only in YAML.
	unchanged := func(_ jinja.Call, value starlark.Value) (starlark.Value, error) { return value, nil }
	return &jinja.Environment{
		BlockTags: []string{"snapshot", "test", "data_test", "materialization", "docs"},
		Filters:   map[string]jinja.Filter{"as_text": unchanged, "as_native": unchanged, "as_bool": unchanged, "as_number": unchanged},
	}
}

// YAMLContext renders the root project's YAML files. Load must come first.
func (p *Project) YAMLContext() jinja.Context { return p.Root.yaml }
