package project

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"asof/internal/project/document"
	"asof/internal/suggest"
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
	layers := append(projectLayers(n.Package, n), propertyLayers(n.group)...)
	layers = slices.Concat(layers, propertyLayers(n.Properties), calls)
	if n.Package != p.Root {
		layers = append(layers, projectLayers(p.Root, n)...)
	}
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
	n.Config = document.Mapping(fields...)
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

// warnOfUnusedPaths finds configs that reach no node: under a misspelt folder, or under a mapping such as meta that lacks its +.
func (p *Project) warnOfUnusedPaths() {
	var walk func(level *document.Value, path []string, nodes []*Node)
	walk = func(level *document.Value, path []string, nodes []*Node) {
		for _, field := range level.Fields() {
			if isSetting(field) || field.Value.IsNull() {
				continue
			}
			depth, below := len(path)-1, append(slices.Clip(path), field.Key)
			reached := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return depth >= len(n.FQN) || n.FQN[depth] != field.Key })
			switch {
			case len(reached) > 0:
				walk(field.Value, below, reached)
			case isKnownConfigKey(field.Key):
				p.Warn(field.Value.Errorf("%s is read as a folder; write +%[1]s to set the config", field.Key))
			default:
				p.Warn(field.Value.Errorf("the configs under %s apply to nothing", strings.Join(below, ".")))
			}
		}
	}
	for _, kind := range []Kind{Model, Seed, Snapshot} {
		nodes := slices.DeleteFunc(slices.Concat(p.Nodes, p.Disabled), func(n *Node) bool { return n.Kind != kind })
		walk(p.Root.Settings.Get(kind.section()), []string{kind.section()}, nodes)
	}
}

// propertyLayers also takes the configs that older projects write beside config.
func propertyLayers(properties *document.Value) []*document.Value {
	var beside []document.Field
	for _, key := range []string{"meta", "docs", "group", "access"} {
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

const knownConfigKeys = `access alias batch_size begin check_cols column_types concurrent_batches contract csv_read_options
database dbt_valid_to_current delimiter docs enabled event_time fast format freshness full_refresh grants group hard_deletes
incremental_predicates incremental_strategy indexes invalidate_hard_deletes json_read_options location lookback materialized
merge_clauses merge_exclude_columns merge_insert_condition merge_on_using_columns merge_returning_columns merge_update_columns
merge_update_condition merge_update_set_expressions meta on_configuration_change on_schema_change options packages
parquet_read_options persist_docs plugin post-hook pre-hook predicates quote_columns quoting schema snapshot_meta_column_names
sql_header static_analysis strategy tags target_database target_schema unique_key updated_at`

// warnOfUnknownKeys only warns, and once for each key, because a project's own macros may read any.
func (p *Project) warnOfUnknownKeys() {
	seen := map[string]bool{}
	for _, n := range p.Nodes {
		for _, field := range n.Config.Fields() {
			if n.Package != p.Root || !n.Kind.IsBuilt() || seen[field.Key] {
				continue
			}
			if seen[field.Key] = true; !isKnownConfigKey(field.Key) {
				hint := NearestHint(field.Key, strings.Fields(knownConfigKeys))
				p.Warn(field.Value.Errorf("asof does not know the config %q, so only macros can act on it%s", field.Key, hint))
			}
		}
	}
}

func isKnownConfigKey(key string) bool {
	for known := range strings.FieldsSeq(knownConfigKeys) {
		if known == key {
			return true
		}
	}
	return false
}

// NearestHint ends a message with the nearest known name, where there are too many to list.
func NearestHint(wrong string, known []string) string {
	if nearest, ok := suggest.Nearest(wrong, known); ok {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	return ""
}
