package project

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

func (p *Project) sourceTables(source entry) []*Node {
	var nodes []*Node
	for _, table := range source.Get("tables").Items() {
		e := source
		e.Value = table
		n := e.newNode(e.name())
		n.group = source.Value
		n.ID = "source." + n.Package.Name + "." + n.Label()
		n.FQN = slices.Insert(n.FQN, len(n.FQN)-1, source.name())
		if overrides := source.Get("overrides"); overrides != nil {
			n.fail(overrides.Errorf("asof does not apply a source's overrides; set the package's variables instead"))
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// placeSource works out where a source's table is.
func (p *Project) placeSource(n *Node) (err error) {
	tags := slices.Concat(n.group.Get("tags").Items(), n.Properties.Get("tags").Items(), n.Config.Get("tags").Items())
	n.Config = n.Config.With("tags", document.List(tags...))
	n.Relation = api.Relation{
		Path: api.Parts[string]{
			cmp.Or(n.group.Get("database").Text(), p.Target.Database),
			cmp.Or(n.group.Get("schema").Text(), n.SourceName()),
			cmp.Or(n.Properties.Get("identifier").Text(), n.Name),
		},
		Unquoted: p.unquoted(n.group.Get("quoting").Merged(n.Properties.Get("quoting"))),
		Case:     p.Target.Adapter().Case,
	}
	if p.Target.Adapter().ReadsFiles {
		n.Relation.External, err = externalLocation(n)
	}
	return err
}

func (p *Project) unquoted(quoting *document.Value) (parts api.Parts[bool]) {
	for i, part := range api.PartNames() {
		parts[i] = !quoting.Get(part).Bool(!p.Target.Adapter().LeavesUnquoted)
	}
	return parts
}

// externalLocation returns the file or table function that dbt-duckdb reads in place of a source's table.
func externalLocation(n *Node) (string, error) {
	fields := document.Mapping().With("name", document.Text(n.Name))
	for i, part := range api.PartNames() {
		fields = fields.With(part, document.Text(n.Relation.Path[i]))
	}
	fields = fields.Merged(n.Config.Get("meta")).Merged(n.Config)
	if plugin := fields.Get("plugin"); plugin != nil {
		return "", plugin.Errorf("asof cannot read a source through the plugin %s, which needs dbt-duckdb's Python", plugin.Text())
	}
	pattern := fields.Get("external_location")
	if pattern.IsNull() {
		return "", nil
	}
	ctx := jinja.Context{Globals: jinja.Vars{"pattern": pattern.Jinja(), "fields": fields.Jinja()}}
	var location *document.Value
	var err error
	switch formatter := fields.Get("formatter"); formatter.Text() {
	case "", "newstyle":
		location, err = pattern.Evaluate("{{ pattern.format(**fields) }}", ctx)
	case "oldstyle":
		location, err = pattern.Evaluate("{{ pattern % fields }}", ctx)
	case "template":
		location = document.Text(os.Expand(pattern.Text(), func(name string) string { return fields.Get(name).Text() }))
	default:
		err = formatter.Errorf("formatter is %q; choose newstyle, oldstyle or template", formatter.Text())
	}
	if text := location.Text(); !strings.Contains(text, "(") && !strings.HasPrefix(text, "'") {
		return "'" + text + "'", err
	}
	return location.Text(), err
}
