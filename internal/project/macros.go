package project

import (
	"embed"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"asof/dbt"
	"asof/internal/jinja"
	"asof/internal/project/document"
)

//go:embed macros
var builtinMacros embed.FS

const (
	defaultPrefix = "default__"
	// adapterPrefix marks the built-in macros that are methods of adapter.
	adapterPrefix = "adapter_"
)

type macro struct {
	pkg   *Package
	name  string
	block *jinja.Block
	// dispatches is set for a built-in macro that only passes its arguments on to
	// the implementation for the target. Its block is the default one.
	dispatches bool
}

// macro returns nil if the package, which may be nil too, has no such macro.
func (pkg *Package) macro(name string) *macro {
	if pkg == nil {
		return nil
	}
	return pkg.macros[name]
}

func (p *Project) loadMacros() error {
	if err := p.loadBuiltinMacros(); err != nil {
		return err
	}
	if err := p.loadEmbeddedPackage(); err != nil {
		return err
	}
	files := p.filesWhere((*file).holdsMacros)
	perFile, err := readEach(files, func(f *file, text string) ([]*jinja.Block, error) {
		return p.env.ParseBlocks(f.shown(), text)
	})
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].pkg.define(perFile[i], p.Target.Type)
	}
	return err
}

// loadBuiltinMacros makes the package dbt. Each default__x in it gets an x that
// dispatches, unless x is written out because its parameters have defaults.
func (p *Project) loadBuiltinMacros() error {
	p.builtin = &Package{Name: "dbt"}
	paths, err := fs.Glob(builtinMacros, "macros/*.sql")
	for i := 0; i < len(paths) && err == nil; i++ {
		text, _ := builtinMacros.ReadFile(paths[i]) // it was just listed
		var blocks []*jinja.Block
		if blocks, err = p.env.ParseBlocks("(built in) "+paths[i], string(text)); err == nil {
			err = p.builtin.define(blocks, p.Target.Type)
		}
	}
	for name, implementation := range p.builtin.macros {
		if front, ok := strings.CutPrefix(name, defaultPrefix); ok && p.builtin.macros[front] == nil {
			p.builtin.macros[front] = &macro{pkg: p.builtin, name: front, block: implementation.block, dispatches: true}
		}
	}
	return err
}

// loadEmbeddedPackage makes asof's own package known without deps. An installed copy wins over it.
func (p *Project) loadEmbeddedPackage() error {
	p.embedded = &Package{Name: dbt.Name}
	blocks, err := dbt.Macros(p.env)
	return errors.Join(err, p.embedded.define(blocks, p.Target.Type))
}

func (pkg *Package) define(blocks []*jinja.Block, adapter string) error {
	if pkg.macros == nil {
		pkg.macros, pkg.materializations = map[string]*macro{}, map[string]*jinja.Block{}
	}
	for _, block := range blocks {
		name := block.Name
		switch block.Tag {
		case "materialization":
			if only := block.Options["adapter"]; only == nil || slices.Contains([]string{adapter, "default"}, jinja.Str(only)) {
				pkg.materializations[name] = block
			}
			continue
		case "snapshot", "docs":
			continue
		case "test", "data_test":
			name = "test_" + name
		}
		if first := pkg.macros[name]; first != nil && first.block.Position().File != block.Position().File {
			return document.ErrorAt(block.Position(), "the macro %s is defined a second time; the first is at %s", name, first.block.Position())
		}
		pkg.macros[name] = &macro{pkg: pkg, name: name, block: block}
	}
	return nil
}
