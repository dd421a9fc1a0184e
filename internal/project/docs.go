package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/document"
	"asof/internal/suggest"
)

// readDocs reads the docs blocks, by package.name and by name alone. Few runs need them, so it waits to be asked.
func (p *Project) readDocs() map[string]string {
	files := p.filesWhere(func(f *file) bool { return f.extension() == ".md" })
	docs := map[string]string{}
	for _, f := range slices.Backward(files) { // so that the root project's win
		text, err := f.read()
		var blocks []*jinja.Block
		if err == nil {
			blocks, err = p.env.ParseBlocks(f.shown(), text)
		}
		blocks = slices.DeleteFunc(blocks, func(b *jinja.Block) bool { return b.Tag != "docs" })
		for i := 0; i < len(blocks) && err == nil; i++ {
			text, err = blocks[i].Render(jinja.Context{Globals: jinja.Vars{}})
			name := blocks[i].Name
			docs[name], docs[f.pkg.Name+"."+name] = strings.TrimSpace(text), strings.TrimSpace(text)
		}
		if err != nil {
			p.Warn(err)
		}
	}
	return docs
}

// Description renders the description of a node, or of one of its columns.
func (p *Project) Description(n *Node, of *document.Value) (string, error) {
	description := of.Get("description")
	if !document.HasJinja(description.Text()) {
		return description.Text(), nil
	}
	doc := jinja.NewFunction("doc", func(call jinja.Call) (starlark.Value, error) {
		var name, inPackage string
		if err := call.Unpack("name", &name, "block?", &inPackage); err != nil {
			return nil, err
		}
		name = strings.TrimSuffix(name+"."+inPackage, ".")
		for _, key := range []string{n.Package.Name + "." + name, name} {
			if text, found := p.docs()[key]; found {
				return starlark.String(text), nil
			}
		}
		return nil, fmt.Errorf("there is no docs block named %q%s", name, suggest.NearestHint(name, slices.Sorted(maps.Keys(p.docs()))))
	})
	rendered, err := description.Render(jinja.Context{Globals: jinja.GlobalsFunc(func(name string) (starlark.Value, bool) {
		if name == "doc" {
			return doc, true
		}
		return n.Package.yaml.Globals.Lookup(name)
	})})
	return rendered.Text(), err
}
