// Package profile reads a target of profiles.yml and connects to its database.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/document"
	"asof/internal/suggest"
)

const fileName = "profiles.yml"

// Target is one output of a profile.
type Target struct {
	File, Profile, Name    string
	Type, Database, Schema string
	Threads                int
	// Fields is the whole output, secrets included.
	Fields *document.Value
}

// Find returns the path of profiles.yml: in dir if that is given, or else where
// dbt looks for it, and last in the project's folder.
func Find(dir, projectDir string) (string, error) {
	folders := []string{dir}
	if dir == "" {
		home, _ := os.UserHomeDir() // without one, the other folders will do
		folders = []string{".", filepath.Join(home, ".dbt"), projectDir}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, fileName)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, err
		}
	}
	return "", fmt.Errorf("there is no %s in %s; name its folder with --profiles-dir", fileName, cmp.Or(dir, "this folder or ~/.dbt"))
}

// Load reads one target, or the profile's default one. The other targets may
// need variables that are not set, so they are not rendered.
func Load(path, profileName, targetName string, ctx jinja.Context) (*Target, error) {
	profiles, err := document.Read(path, path)
	if err != nil {
		return nil, err
	}
	profile := profiles.Get(profileName)
	if !profile.IsMapping() {
		return nil, fmt.Errorf("%s has no profile %q; %s", path, profileName, suggest.Hint(profileName, profiles.Without("config").Keys()))
	}
	if targetName == "" {
		chosen, err := profile.Get("target").Render(ctx)
		if err != nil {
			return nil, err
		}
		targetName = cmp.Or(chosen.Text(), "default")
	}
	output := profile.Get("outputs", targetName)
	if !output.IsMapping() {
		return nil, profile.Errorf("the profile %s has no target %q under outputs; %s",
			profileName, targetName, suggest.Hint(targetName, profile.Get("outputs").Keys()))
	}
	if output, err = renderKeepingSecrets(output, ctx); err != nil {
		return nil, err
	}
	t := &Target{File: path, Profile: profileName, Name: targetName, Fields: output}
	return t, t.readFields()
}

func (t *Target) readFields() (err error) {
	field := func(name string) string { return t.Fields.Get(name).Text() }
	t.Type, t.Schema = field("type"), field("schema")
	t.Database = cmp.Or(field("database"), field("dbname"), field("catalog"))
	if t.Threads, err = strconv.Atoi(cmp.Or(field("threads"), "1")); err != nil || t.Threads < 1 {
		return t.Fields.Get("threads").Errorf("threads must be a whole number above 0")
	}
	if t.Type == "" {
		return t.Fields.Errorf("the target %s has no type, such as duckdb or postgres", t.Name)
	}
	if d, found := drivers()[t.Type]; found {
		return d.read(t)
	}
	return nil
}

// Public returns the target as templates see it, without its secrets.
func (t *Target) Public() *document.Value {
	public := withoutSecrets(t.Fields)
	for _, field := range [][2]string{
		{"name", t.Name}, {"target_name", t.Name}, {"profile_name", t.Profile}, {"database", t.Database}, {"schema", t.Schema},
	} {
		public = public.With(field[0], document.Text(field[1]))
	}
	return public.With("threads", document.Of(t.Threads))
}

// fromHome spells out a ~ that begins a path.
func fromHome(path string) string {
	if home, unknown := os.UserHomeDir(); unknown == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[len("~/"):])
	}
	return path
}
