package mutate

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/document"
)

//go:embed placing.sql
var placingMacros string

// trialTag marks the models that dbt may build.
const trialTag = "asof_mutate"

// projectCopy is a project in a temporary folder, without hooks, whose trial models dbt builds in the scratch schema.
type projectCopy struct {
	project *project.Project
	dir     string
	// staged are the models whose files are changed.
	staged []*project.Node
}

func copyProject(p *project.Project) (c *projectCopy, err error) {
	c = &projectCopy{project: p}
	if c.dir, err = os.MkdirTemp("", "asof-mutate-"); err != nil {
		return nil, err
	}
	for _, pkg := range p.Packages() {
		folder := "."
		if pkg != p.Root {
			folder = filepath.Join("dbt_packages", filepath.Base(pkg.Dir))
		}
		if err := c.copyPackage(pkg, folder); err != nil {
			return nil, errors.Join(err, os.RemoveAll(c.dir))
		}
	}
	return c, nil
}

func (c *projectCopy) copyPackage(pkg *project.Package, folder string) error {
	placing := regexp.MustCompile(`(\{%[-+]?\s*macro\s+)(generate_(?:database|schema|alias)_name|run_hooks)\b`)
	for _, path := range append(pkg.Files(), project.FileName, "packages.yml", "dependencies.yml", "package-lock.yml") {
		if !filepath.IsLocal(path) {
			return fmt.Errorf("--dbt works on a copy of the project, and %s stands outside its folder", path)
		}
		text, err := os.ReadFile(filepath.Join(pkg.Dir, path))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && path == project.FileName:
			text, err = withoutHooks(text)
		case filepath.Ext(path) == ".sql":
			text = placing.ReplaceAll(text, []byte("${1}asof_unused_$2"))
		}
		if err == nil {
			err = c.write(filepath.Join(folder, path), string(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func withoutHooks(projectFile []byte) ([]byte, error) {
	settings, err := document.Parse(project.FileName, projectFile)
	kept := settings.Without(project.OnRunStart, project.OnRunEnd, "packages-install-path")
	if err != nil || len(kept.Fields()) == len(settings.Fields()) {
		return projectFile, err
	}
	text, err := kept.YAML()
	return []byte(text), err
}

func (c *projectCopy) write(path, text string) error {
	path = filepath.Join(c.dir, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
}

// stage tags a trial's models and moves them to the scratch schema. The mutant may be nil.
func (c *projectCopy) stage(t trial, schema engine.Relation, mutant *Mutant) (err error) {
	for _, n := range c.staged {
		err = errors.Join(err, c.write(n.Path, n.Code))
	}
	c.staged = t.models
	places := map[string][3]string{}
	for _, n := range c.project.Nodes {
		if n.Kind.IsBuilt() {
			places[n.ID] = n.Relation.Path
		}
	}
	for i, name := range scratchNames(t.models) {
		n, code := t.models[i], t.models[i].Code
		if mutant != nil && mutant.Model == n {
			code = mutant.template
		}
		places[n.ID] = [3]string{schema.Database, schema.Schema, name}
		config := fmt.Sprintf("\n{{ config(tags=[%q], materialized=%q, contract={'enforced': false}, indexes=[]) }}", trialTag, scratchMaterialization(n, schema))
		err = errors.Join(err, c.write(n.Path, code+config))
	}
	asJinja := func(value any) string {
		text, _ := json.Marshal(value) // texts always encode
		return string(text)
	}
	macros := strings.NewReplacer("PLACES", asJinja(places), "SCRATCH", asJinja([]string{schema.Database, schema.Schema})).Replace(placingMacros)
	folder := slices.Concat(c.project.Root.Settings.Get("macro-paths").Texts(), []string{"macros"})[0]
	if !filepath.IsLocal(folder) {
		return fmt.Errorf("--dbt works on a copy of the project, and %s stands outside its folder", folder)
	}
	return errors.Join(err, c.write(filepath.Join(folder, "asof_mutate_placing.sql"), macros))
}
