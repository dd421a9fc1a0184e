package project

import (
	"cmp"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// parse renders a node without a database, as dbt does, to learn its config, its place and what it reads.
func (p *Project) parse(n *Node) {
	s := &Scope{project: p, node: n}
	n.Relation = api.NewRelation(engine.Relation{Database: p.Target.Database, Schema: p.Target.Schema, Name: n.Name}, "")
	if n.Err == nil {
		if _, err := s.renderCode(); !n.IsPython {
			n.fail(err)
		}
	}
	p.configure(n, s.configCalls)
	switch {
	case n.Kind == Source:
		n.fail(p.placeSource(n))
	case n.Kind.IsBuilt() || n.Kind.HasSQL():
		n.fail(p.place(n))
	}
	n.isPlaced = n.Err == nil
	for _, hook := range append(n.Config.Get(PreHook).Items(), n.Config.Get(PostHook).Items()...) {
		_, err := s.Render(hook.Get("sql"))
		n.fail(err)
	}
	for _, owner := range append(n.Properties.Get("columns").Items(), n.Properties) {
		for _, constraint := range owner.Get("constraints").Items() {
			if to := constraint.Get("to"); to != nil && n.Kind == Model {
				_, err := s.Relation(to)
				n.fail(err)
			}
		}
	}
}

// place names a node's relation with the project's generate_..._name macros.
func (p *Project) place(n *Node) error {
	var path api.Parts[string]
	custom := [...]*document.Value{n.Config.Get("database"), n.Config.Get("schema"), n.Config.Get("alias")}
	if n.Kind == Test {
		custom[1] = custom[1].Or(p.defaults.Get("test", "schema"))
	}
	node := &api.Object{Name: "Node", Find: func(name string) starlark.Value { return p.attribute(n, name) }}
	for i, name := range [...]string{"generate_database_name", "generate_schema_name", "generate_alias_name"} {
		macro := cmp.Or(n.Package.macro(name), p.Root.macro(name), p.builtin.macro(name))
		// The macro sees its own package, not the node's.
		s := &Scope{project: p, node: &Node{Package: macro.pkg}}
		if macro.pkg == p.builtin {
			s.node.Package = p.Root
		}
		if macro.dispatches {
			macro = s.dispatch(name, p.builtin.Name)
		}
		ctx := s.context()
		ctx.Lenient = false
		generated, err := macro.block.Call(ctx, starlark.Tuple{custom[i].Jinja(), node}, nil)
		if err != nil {
			return n.Errorf("%w", err)
		}
		if generated != starlark.None {
			path[i] = strings.TrimSpace(jinja.Str(generated))
		}
		n.Relation.Path[i] = path[i]
	}
	if n.Kind == Snapshot {
		path[0] = cmp.Or(n.Config.Get("target_database").Text(), path[0])
		path[1] = cmp.Or(n.Config.Get("target_schema").Text(), path[1])
	}
	n.Relation = api.Relation{Path: path, Unquoted: p.unquoted(p.Root.Settings.Get("quoting").Merged(n.Config.Get("quoting"))), Case: p.Target.Adapter().Case}
	if path[1] == "" || path[2] == "" {
		return n.Errorf("generate_schema_name or generate_alias_name gave %s an empty name", n.Label())
	}
	return nil
}
