package api

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
)

// Parts holds something for a relation's database, schema and identifier, in that order.
type Parts[T any] [3]T

// PartNames returns what dbt calls the parts.
func PartNames() Parts[string] { return Parts[string]{"database", "schema", "identifier"} }

// Relation is what ref, source and this give.
type Relation struct {
	jinja.Opaque
	Path Parts[string]
	// Kind is table, view, materialized_view or cte; empty if it is not known.
	Kind              string
	Unquoted, Omitted Parts[bool]
	// Case says how the engine reads an unquoted part.
	Case engine.Case
	// External is SQL that stands in place of the name, such as a file's path in quotes.
	External string
}

// NewRelation returns a relation whose parts are all quoted.
func NewRelation(name engine.Relation, kind string) Relation {
	return Relation{Path: Parts[string]{name.Database, name.Schema, name.Name}, Kind: kind}
}

// Place returns the relation as an engine names it.
func (r Relation) Place() engine.Relation {
	for i, part := range r.Path {
		if r.Unquoted[i] {
			r.Path[i] = r.Case.Fold(part)
		}
	}
	return engine.Relation{Database: r.Path[0], Schema: r.Path[1], Name: r.Path[2]}
}

// Quote quotes a name as standard SQL does.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (r Relation) String() string {
	if r.External != "" {
		return r.External
	}
	parts := make([]string, 0, len(r.Path))
	for i, part := range r.Path {
		switch {
		case part == "" || r.Omitted[i]:
		case r.Unquoted[i]:
			parts = append(parts, part)
		default:
			parts = append(parts, Quote(part))
		}
	}
	return strings.Join(parts, ".")
}

// Type implements starlark.Value.
func (Relation) Type() string { return "Relation" }

// Hash implements starlark.Value.
func (r Relation) Hash() (uint32, error) { return starlark.String(r.String()).Hash() }

// Equal implements jinja.Equaler.
func (r Relation) Equal(other starlark.Value) bool {
	relation, ok := other.(Relation)
	return ok && r.String() == relation.String()
}

// Unpack lets a Relation be an argument.
func (r *Relation) Unpack(v starlark.Value) error {
	relation, ok := v.(Relation)
	if !ok {
		return fmt.Errorf("got %s, want a relation such as ref() gives", jinja.Repr(v))
	}
	*r = relation
	return nil
}

// Get makes a relation a mapping, which is how packages recognise one.
func (r Relation) Get(key starlark.Value) (starlark.Value, bool, error) {
	value, err := r.Attr(jinja.Str(key))
	return value, value != nil, err
}

// Attr implements starlark.HasAttrs.
func (r Relation) Attr(name string) (starlark.Value, error) {
	names := PartNames()
	if i := slices.Index(names[:], name); i >= 0 {
		return OrNone(r.Path[i]), nil
	}
	switch name {
	case "name", "table":
		return OrNone(r.Path[2]), nil
	case "type":
		return OrNone(r.Kind), nil
	case "is_table", "is_view", "is_cte", "is_materialized_view":
		return starlark.Bool("is_"+r.Kind == name), nil
	case "metadata":
		return Dict("type", "Relation"), nil
	case "path":
		return partsDict(func(i int) any { return OrNone(r.Path[i]) }), nil
	case "quote_policy":
		return partsDict(func(i int) any { return !r.Unquoted[i] }), nil
	case "include_policy":
		return partsDict(func(i int) any { return !r.Omitted[i] }), nil
	case "relation_max_name_length":
		return Constant(name, starlark.MakeInt(MaxNameLength)), nil
	case "render":
		return Constant(name, starlark.String(r.String())), nil
	case "without_identifier":
		r.Path[2] = ""
		return Constant(name, r), nil
	case "create":
		return jinja.NewFunction(name, Adapter{Case: r.Case, LeavesUnquoted: r.Case == engine.FoldsToUpper}.blankRelation().create), nil
	}
	return r.method(name), nil
}

func (r Relation) method(name string) starlark.Value {
	switch name {
	case "include", "quote", "replace_path", "incorporate":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			changes, err := keywords(call, PartNames())
			switch name {
			case "include":
				changes = Dict("include_policy", changes)
			case "quote":
				changes = Dict("quote_policy", changes)
			case "replace_path":
				changes = Dict("path", changes)
			}
			return r.incorporate(changes), err
		})
	case "matches":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			var wanted Parts[Text]
			err := call.Unpack("database?", &wanted[0], "schema?", &wanted[1], "identifier?", &wanted[2])
			for i, part := range wanted {
				if part != "" && !strings.EqualFold(string(part), r.Path[i]) {
					return starlark.False, err
				}
			}
			return starlark.True, err
		})
	case "information_schema":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			var view Text
			err := call.Unpack("view_name?", &view)
			return Relation{Path: Parts[string]{r.Path[0], "INFORMATION_SCHEMA", string(view)}, Unquoted: Parts[bool]{r.Unquoted[0], true, true}}, err
		})
	}
	return nil
}

func (a Adapter) blankRelation() Relation {
	return Relation{Case: a.Case, Unquoted: Parts[bool]{a.LeavesUnquoted, a.LeavesUnquoted, a.LeavesUnquoted}}
}

// create is api.Relation.create, on a blank relation.
func (r Relation) create(call jinja.Call) (starlark.Value, error) {
	if len(call.Args) == 4 { // the path, and then the type
		call.Kwargs = append(slices.Clip(call.Kwargs), starlark.Tuple{starlark.String("type"), call.Args[3]})
		call.Args = call.Args[:3]
	}
	given, err := keywords(call, PartNames())
	return r.incorporate(Dict("path", given)).incorporate(given), err
}

func (r Relation) incorporate(changes *starlark.Dict) Relation {
	if kind := entry(changes, "type"); kind != nil {
		_ = (*Text)(&r.Kind).Unpack(kind)
	}
	for i, part := range PartNames() {
		if value := entry(entry(changes, "path"), part); value != nil {
			_ = (*Text)(&r.Path[i]).Unpack(value)
		}
		if value := entry(entry(changes, "quote_policy"), part); value != nil && value != starlark.None {
			r.Unquoted[i] = !bool(value.Truth())
		}
		if value := entry(entry(changes, "include_policy"), part); value != nil && value != starlark.None {
			r.Omitted[i] = !bool(value.Truth())
		}
	}
	return r
}

// keywords gathers a call's arguments by name.
func keywords(call jinja.Call, positional Parts[string]) (*starlark.Dict, error) {
	given := Dict()
	if len(call.Args) > len(positional) {
		return given, fmt.Errorf("%s got %d arguments, which is too many", call.Name, len(call.Args))
	}
	for i, value := range call.Args {
		Set(given, positional[i], value)
	}
	for _, pair := range call.Kwargs {
		Set(given, jinja.Str(pair[0]), pair[1])
	}
	return given, nil
}

func partsDict(value func(i int) any) *starlark.Dict {
	dict := Dict()
	for i, part := range PartNames() {
		Set(dict, part, value(i))
	}
	return dict
}
