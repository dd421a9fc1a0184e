package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// flatGraph is what templates know as graph.
func (p *Project) flatGraph() starlark.Value {
	graph, sections := api.Dict(), map[string]*starlark.Dict{}
	for _, name := range []string{"exposures", "functions", "groups", "metrics", "nodes", "sources", "semantic_models", "saved_queries"} {
		sections[name] = api.Dict()
		api.Set(graph, name, sections[name])
	}
	for _, n := range p.Nodes {
		if n.Kind != UnitTest {
			api.Set(cmp.Or(sections[n.Kind.section()], sections["nodes"]), n.ID, p.Describe(n))
		}
	}
	return graph
}

// Describe returns a node as dbt's manifest has it, which is how templates see it.
func (p *Project) Describe(n *Node) *starlark.Dict {
	names := "unique_id name resource_type package_name path original_file_path fqn description meta tags config unrendered_config"
	switch {
	case n.Kind == Source:
		names += " database schema identifier relation_name columns source_name source_description source_meta loader loaded_at_field freshness external"
	case n.Kind.HasSQL() || n.Kind.IsBuilt():
		names += " database schema alias relation_name columns depends_on raw_code checksum patch_path group docs contract language refs sources"
	default:
		names += " depends_on refs sources " + strings.Join(n.Properties.Keys(), " ")
	}
	switch {
	case n.Kind == Model:
		names += " access constraints version latest_version deprecation_date"
	case n.Kind == Seed:
		names += " root_path"
	case n.Kind == Exposure:
		names += " type owner label maturity url"
	case n.Generic != nil:
		names += " column_name attached_node file_key_name test_metadata"
	}
	described := api.Dict()
	for name := range strings.FieldsSeq(names) {
		api.Set(described, name, cmp.Or(p.attribute(n, name), n.Properties.Get(name).Jinja()))
	}
	return described
}

// attribute returns nil for a name that asof does not work out, but only copies from the node's properties.
func (p *Project) attribute(n *Node, name string) starlark.Value {
	for _, find := range []func(*Node, string) any{identity, p.settings, p.documentation, lineage, testAttribute} {
		if value := find(n, name); value != nil {
			return jinja.FromGo(value)
		}
	}
	return nil
}

func identity(n *Node, name string) any {
	switch name {
	case "unique_id":
		return n.ID
	case "name":
		return n.Name
	case "resource_type":
		return string(n.Kind)
	case "package_name":
		return n.Package.Name
	case "path":
		return n.inFolder
	case "original_file_path":
		return n.Path
	case "root_path":
		root, _ := filepath.Abs(n.Package.Dir) // it was read from, so it has one
		return root
	case "fqn":
		return n.FQN
	case "database":
		return n.Relation.Path[0]
	case "schema":
		return n.Relation.Path[1]
	case "alias", "identifier":
		return n.Relation.Path[2]
	case "relation_name":
		return api.OrNone(n.RelationName())
	case "source_name":
		return n.SourceName()
	case "version":
		return n.Properties.Get("v").Jinja()
	case "raw_code":
		return n.Code
	case "checksum":
		return api.Dict("name", "sha256", "checksum", fmt.Sprintf("%x", sha256.Sum256([]byte(n.Code))))
	case "language":
		if n.IsPython {
			return "python"
		}
		return "sql"
	}
	return nil
}

func (p *Project) settings(n *Node, name string) any {
	switch name {
	case "config":
		return p.FullConfig(n).Jinja()
	case "unrendered_config":
		return n.Config.Or(document.Mapping()).Jinja()
	case "tags":
		return n.Tags()
	case "meta", "group", "docs", "contract", "access":
		return p.FullConfig(n).Get(name).Jinja()
	case "freshness", "loaded_at_field":
		set := n.Config.Get(name).Or(n.Properties.Get(name)).Or(n.group.Get(name))
		if name == "freshness" {
			set = p.defaults.Get("source", name).Merged(set)
		}
		return set.Jinja()
	}
	return nil
}

func (p *Project) documentation(n *Node, name string) any {
	describe := func(of *document.Value) string {
		text, err := p.Description(n, of)
		if err != nil {
			p.Warn(err)
		}
		return text
	}
	switch name {
	case "description":
		return describe(n.Properties)
	case "source_description":
		return describe(n.group)
	case "source_meta":
		return n.group.Get("meta").Merged(n.group.Get("config", "meta")).Jinja()
	case "loader":
		return n.group.Get(name).Text()
	case "owner":
		return api.Dict("email", n.Properties.Get(name, "email").Jinja(), "name", n.Properties.Get(name, "name").Jinja())
	case "constraints":
		return constraints(n.Properties)
	case "patch_path":
		if n.patchFile == nil {
			return starlark.None
		}
		return n.patchFile.pkg.Name + "://" + n.patchFile.path
	case "columns":
		columns := api.Dict()
		for _, column := range n.Properties.Get(name).Items() {
			meta := column.Get("meta").Merged(column.Get("config", "meta"))
			tags := append(column.Get("tags").Texts(), column.Get("config", "tags").Texts()...)
			api.Set(columns, column.Get("name").Text(), api.Dict(
				"name", column.Get("name").Text(), "description", describe(column), "meta", meta.Jinja(),
				"data_type", column.Get("data_type").Jinja(), "constraints", constraints(column), "quote", column.Get("quote").Jinja(),
				"config", api.Dict("meta", meta.Jinja(), "tags", tags), "tags", tags))
		}
		return columns
	}
	return nil
}

func constraints(of *document.Value) []starlark.Value {
	list := []starlark.Value{}
	for _, constraint := range of.Get("constraints").Items() {
		full := api.Dict("type", nil, "name", nil, "expression", nil, "warn_unenforced", true, "warn_unsupported", true, "to", nil, "to_columns", []string{})
		for _, field := range constraint.Fields() {
			api.Set(full, field.Key, field.Value.Jinja())
		}
		list = append(list, full)
	}
	return list
}

func lineage(n *Node, name string) any {
	switch name {
	case "depends_on":
		var sources, others []string
		for _, parent := range n.Parents {
			if parent.Kind == Source {
				sources = append(sources, parent.ID)
			} else {
				others = append(others, parent.ID)
			}
		}
		return api.Dict("macros", n.macrosUsed, "nodes", slices.Concat(sources, others))
	case "refs", "sources":
		list := []any{}
		for _, parent := range n.Parents {
			if parent.Kind == Source && name == "sources" {
				list = append(list, []string{parent.SourceName(), parent.Name})
			} else if parent.Kind != Source && name == "refs" {
				list = append(list, api.Dict("name", parent.Name, "package", nil, "version", api.OrNone(parent.Version)))
			}
		}
		return list
	}
	return nil
}

func testAttribute(n *Node, name string) any {
	test := n.Generic
	if test == nil {
		return nil
	}
	switch name {
	case "column_name":
		return test.Arguments.Get(name).Jinja()
	case "attached_node":
		if test.Subject.Kind == Source {
			return starlark.None
		}
		return test.Subject.ID
	case "file_key_name":
		return test.Subject.Kind.section() + "." + cmp.Or(test.Subject.SourceName(), test.Subject.Name)
	case "test_metadata":
		return api.Dict("name", test.Name, "kwargs", test.Arguments.Jinja(), "namespace", api.OrNone(test.Namespace))
	}
	return nil
}
