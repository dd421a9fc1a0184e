package project

import (
	_ "embed"
	"slices"
	"strings"

	"asof/internal/project/document"
)

//go:embed defaults.yml
var configDefaults []byte

// The keys of a node's hooks in its Config.
const (
	PreHook  = "pre-hook"
	PostHook = "post-hook"
)

// hookKeys are the ways to spell those keys. Hooks are rendered when they run.
func hookKeys() []string {
	return []string{PreHook, PostHook, "pre_hook", "post_hook", "+pre-hook", "+post-hook", "+pre_hook", "+post_hook"}
}

// configure sets a node's config in dbt's order: its package's project file, its
// properties, its own config() calls, and for an installed package the root project.
func (p *Project) configure(n *Node, calls []*document.Value) {
	var fromRoot []*document.Value
	if n.Package != p.Root {
		fromRoot = projectLayers(p.Root, n)
	}
	fromPackage := projectLayers(n.Package, n)
	n.Config = n.layered(slices.Concat(fromPackage, propertyLayers(n.group), propertyLayers(n.Properties), calls, fromRoot))

	// As in dbt, a null does not take back what a project file sets, unless that is the node's place.
	places := []string{"database", "schema", "alias", "target_database", "target_schema"}
	for _, field := range n.Config.Fields() {
		if field.Value.IsNull() && !slices.Contains(places, field.Key) {
			n.Config = n.Config.With(field.Key, n.layered(slices.Concat(fromPackage, fromRoot)).Get(field.Key).Or(field.Value))
		}
	}
}

func (n *Node) layered(layers []*document.Value) *document.Value {
	var fields []document.Field
	for _, layer := range layers {
		if !layer.IsNull() && !layer.IsMapping() {
			n.fail(layer.Errorf("a config must be a mapping"))
		}
		for _, field := range layer.Fields() {
			n.fail(checkSetting(field))
			fields = withSetting(fields, field)
		}
	}
	return document.Mapping(fields...)
}

// projectLayers returns the configs along a node's path through dbt_project.yml.
func projectLayers(pkg *Package, n *Node) []*document.Value {
	level := pkg.Settings.Get(n.Kind.section())
	if n.Kind == Test {
		level = level.Or(pkg.Settings.Get("tests"))
	}
	var layers []*document.Value
	for depth := 0; level.IsMapping(); depth++ {
		var fields []document.Field
		for _, field := range level.Fields() {
			if isSetting(field) {
				fields = append(fields, document.Field{Key: strings.TrimSpace(strings.TrimPrefix(field.Key, "+")), Value: field.Value})
			}
		}
		if layers = append(layers, document.Mapping(fields...)); depth == len(n.FQN) {
			break
		}
		level = level.Get(n.FQN[depth])
	}
	return layers
}

// isSetting tells a config in dbt_project.yml from a step of a path.
func isSetting(field document.Field) bool {
	return strings.HasPrefix(field.Key, "+") || !field.Value.IsMapping() && !field.Value.IsNull()
}

// configsBeside are the configs that older projects write beside config.
func configsBeside() []string { return []string{"meta", "docs", "group", "access"} }

func propertyLayers(properties *document.Value) []*document.Value {
	var beside []document.Field
	for _, key := range configsBeside() {
		if value := properties.Get(key); !value.IsNull() {
			beside = append(beside, document.Field{Key: key, Value: value})
		}
	}
	return []*document.Value{document.Mapping(beside...), properties.Get("config")}
}

// checkSetting refuses a value of a shape that would be read as something else, or as nothing.
func checkSetting(setting document.Field) error {
	if setting.Value.IsNull() {
		return nil
	}
	switch value := setting.Value; setting.Key {
	case "enabled", "full_refresh", "invalidate_hard_deletes", "quote_columns":
		if !value.IsBool() {
			return value.Errorf("%s is %q; it must be true or false", setting.Key, value.Text())
		}
	case "meta", "quoting", "column_types", "contract", "persist_docs", "grants":
		if !value.IsMapping() {
			return value.Errorf("%s must be a mapping", setting.Key)
		}
	case PreHook, PostHook, "pre_hook", "post_hook":
		if slices.ContainsFunc(value.Items(), func(hook *document.Value) bool { return hook.IsList() || hook.IsMapping() && hook.Get("sql") == nil }) {
			return value.Errorf("a hook must be SQL, or a mapping with the key sql")
		}
	}
	return nil
}

// withSetting lays a setting over those before it. Most replace; a few add up.
func withSetting(fields []document.Field, setting document.Field) []document.Field {
	if setting.Key == "pre_hook" || setting.Key == "post_hook" {
		setting.Key = strings.Replace(setting.Key, "_", "-", 1)
	}
	i := slices.IndexFunc(fields, func(f document.Field) bool { return f.Key == setting.Key })
	if i < 0 {
		i, fields = len(fields), append(fields, document.Field{Key: setting.Key})
	}
	switch before := fields[i].Value; setting.Key {
	case PreHook, PostHook:
		fields[i].Value = document.List(append(before.Items(), asHooks(setting.Value)...)...)
	case "tags", "packages":
		fields[i].Value = document.List(append(before.Items(), setting.Value.Items()...)...)
	case "meta", "quoting", "column_types", "docs", "contract":
		fields[i].Value = before.Merged(setting.Value)
	case "grants":
		fields[i].Value = withGrants(before, setting.Value)
	default:
		fields[i].Value = setting.Value
	}
	return fields
}

// asHooks gives each hook the form {sql, transaction}. It may be written as SQL,
// as that mapping, or as its JSON, which is what before_begin and after_commit give.
func asHooks(value *document.Value) []*document.Value {
	var hooks []*document.Value
	for _, hook := range value.Items() {
		if text := strings.TrimSpace(hook.Text()); hook.IsText() && strings.HasPrefix(text, `{"`) {
			if parsed, err := document.Parse(hook.At().File, []byte(text)); err == nil {
				hook = parsed
			}
		}
		if !hook.IsMapping() {
			hook = document.Mapping(document.Field{Key: "sql", Value: hook})
		}
		hooks = append(hooks, hook.With("transaction", document.Of(hook.Get("transaction").Bool(true))))
	}
	return hooks
}

func withGrants(before, grants *document.Value) *document.Value {
	for _, grant := range grants.Fields() {
		privilege, adds := strings.CutPrefix(grant.Key, "+")
		grantees := grant.Value.Items()
		if adds {
			grantees = append(before.Get(privilege).Items(), grantees...)
		}
		before = before.With(privilege, document.List(grantees...))
	}
	return before
}

// FullConfig returns a node's config with dbt's defaults.
func (p *Project) FullConfig(n *Node) *document.Value {
	config := p.defaults.Get("all")
	if n.Kind.HasSQL() || n.Kind.IsBuilt() {
		config = config.Merged(p.defaults.Get("sql")).With("materialized", document.Text(n.Materialized()))
		if n.Kind != Test {
			config = config.Merged(p.defaults.Get("built"))
		}
	}
	config = config.Merged(p.defaults.Get(string(n.Kind)))
	full := config.Merged(n.Config)
	for _, key := range []string{"docs", "contract", "freshness"} {
		if set := n.Config.Get(key); set.IsMapping() {
			full = full.With(key, config.Get(key).Merged(set))
		}
	}
	return full
}
