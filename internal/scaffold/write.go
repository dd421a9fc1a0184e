package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/api"
	"asof/internal/project/document"
	"asof/internal/track"
)

//go:embed files
var templateFiles embed.FS

var render = engine.Templates(templateFiles, "files/*.sql")

// Write writes the project into dir, and returns its files. It overwrites none.
func Write(dir, database string, s *Snapshot) ([]string, error) {
	files, err := s.files(dir, database)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	if err := CheckFree(dir, names...); err != nil {
		return nil, err
	}
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(names[i]), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(names[i], []byte(files[name]), 0o666); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// CheckFree fails if one of the files is in dir.
func CheckFree(dir string, names ...string) error {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s exists already; choose another folder with --project-dir", filepath.Join(dir, name))
		}
	}
	return nil
}

// node is the snapshot's name in the project, where it must be a plain word.
func (s *Snapshot) node() string { return identifier(s.Name, "history") }

// Variable is the project's variable that names the file to read.
func (s *Snapshot) Variable() string { return s.node() + "_file" }

func identifier(words, prefix string) string {
	name := track.TableName(words)
	if name == "" || name == "dbt" || unicode.IsDigit(rune(name[0])) {
		return strings.TrimSuffix(prefix+"_"+name, "_")
	}
	return name
}

func (s *Snapshot) files(dir, database string) (map[string]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	name, files := identifier(filepath.Base(dir), "project"), map[string]string{}
	settings := api.Dict("name", name, "profile", name)
	source := api.Dict("name", "app", "schema", cmp.Or(s.Table.Schema, "main"), "tables", []any{api.Dict("name", s.Table.Name)})
	relation := fmt.Sprintf("source('app', %s)", jinja.Repr(jinja.FromGo(s.Table.Name)))
	if s.File != nil {
		api.Set(settings, "vars", api.Dict(s.Variable(), pathFrom(dir, s.File.Path)))
		location := fmt.Sprintf(s.File.reader, fmt.Sprintf(`'{{ var("%s") | replace("'", "''") }}'`, s.Variable()))
		table := api.Dict("name", s.node(), "config", api.Dict("meta", api.Dict("external_location", location)))
		source, relation = api.Dict("name", "files", "tables", []any{table}), fmt.Sprintf("ref('stg_%s')", s.node())
		files["models/stg_"+s.node()+".sql"] = "{{ config(materialized='ephemeral') }}\n\n" +
			s.File.selectFrom(fmt.Sprintf("{{ source('files', '%s') }}", s.node())) + "\n"
	}
	output := s.output
	if output == nil {
		output = api.Dict("type", "duckdb", "path", pathFrom(dir, database), "threads", 4, "settings", api.Dict("TimeZone", "UTC"))
	}
	for path, content := range map[string]any{
		project.FileName:                 settings,
		"profiles.yml":                   api.Dict(name, api.Dict("target", "dev", "outputs", api.Dict("dev", output))),
		"models/sources.yml":             api.Dict("sources", []any{source}),
		"snapshots/" + s.node() + ".yml": api.Dict("snapshots", []any{api.Dict("name", s.node(), "relation", relation, "config", s.config())}),
	} {
		value, err := document.FromJinja(jinja.FromGo(content), jinja.Position{})
		if err == nil {
			files[path], err = value.YAML()
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// pathFrom spells a path as it is seen from dir, where the project's commands will run.
func pathFrom(dir, path string) string {
	absolute, _ := filepath.Abs(path) // dir was made absolute in the same way
	if relative, err := filepath.Rel(dir, absolute); err == nil && !filepath.IsAbs(path) {
		return filepath.ToSlash(relative)
	}
	return path
}

// config spells the settings as dbt's configs, and under meta.asof those that dbt lacks.
func (s *Snapshot) config() any {
	h, defaults := s.Settings, history.Defaults()
	config, own := api.Dict(), api.Dict()
	if s.Schema == "" {
		api.Set(config, "schema", "snapshots")
	} else if s.Schema != cmp.Or(s.targetSchema, "main") {
		api.Set(config, "target_schema", s.Schema)
	}
	if s.node() != s.Name {
		api.Set(config, "alias", s.Name)
	}
	if api.Set(config, "unique_key", s.asSQL(h.Key...)); len(h.Key) == 1 {
		api.Set(config, "unique_key", s.asSQL(h.Key...)[0])
	}
	api.Set(config, "strategy", string(h.Strategy))
	ignored := h.Ignore
	if h.Strategy == history.Check {
		if api.Set(config, "check_cols", "all"); h.Check != nil {
			api.Set(config, "check_cols", s.asSQL(h.Check...))
		} else if h.IgnoreUpdatedAt && slices.Contains(s.columns, h.UpdatedAt) && !slices.Contains(ignored, h.UpdatedAt) {
			ignored = append(slices.Clip(ignored), h.UpdatedAt)
		}
	}
	if h.UpdatedAt != "" {
		api.Set(config, "updated_at", s.asSQL(h.UpdatedAt)[0])
	}
	api.Set(config, "hard_deletes", string(h.Deletes))
	api.Set(own, "backdate", h.Backdate)
	if ignored != nil {
		api.Set(own, "ignore", ignored)
	}
	if h.Columns != nil {
		columns := api.Dict()
		for _, name := range slices.Sorted(maps.Keys(h.Columns)) {
			api.Set(columns, name, string(h.Columns[name]))
		}
		api.Set(own, "columns", columns)
	}
	if h.CurrentColumns != nil {
		api.Set(own, "current_columns", h.CurrentColumns)
	}
	if h.Indexes != nil {
		api.Set(own, "indexes", *h.Indexes)
	}
	for _, setting := range [][3]string{
		{"current_table", h.CurrentTable, ""},
		{"bad_keys", string(h.BadKeys), string(defaults.BadKeys)},
		{"max_deletes", h.MaxDeletes, defaults.MaxDeletes},
		{"max_future", h.MaxFuture, defaults.MaxFuture},
	} {
		if setting[1] != setting[2] {
			api.Set(own, setting[0], setting[1])
		}
	}
	api.Set(config, "meta", api.Dict("asof", own))
	return config
}
