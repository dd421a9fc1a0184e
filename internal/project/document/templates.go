package document

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// maxDepth stops a list that holds itself.
const maxDepth = 100

// Jinja returns a copy of the value that a template may change.
func (v *Value) Jinja() starlark.Value {
	switch {
	case v == nil:
		return starlark.None
	case v.kind == list:
		items := make([]starlark.Value, len(v.items))
		for i, item := range v.items {
			items[i] = item.Jinja()
		}
		return starlark.NewList(items)
	case v.kind == mapping:
		dict := starlark.NewDict(len(v.fields))
		for _, field := range v.fields {
			key := field.typedKey
			if key == nil {
				key = starlark.String(field.Key)
			}
			_ = dict.SetKey(key, field.Value.Jinja()) // the dict is new and the key a scalar
		}
		return dict
	default:
		return v.scalar
	}
}

// FromJinja copies a template's value, and takes it to be written at a position.
func FromJinja(value starlark.Value, at jinja.Position) (*Value, error) {
	budget := maxValues
	return fromJinja(value, at, maxDepth, &budget)
}

func fromJinja(value starlark.Value, at jinja.Position, depth int, budget *int) (*Value, error) {
	if *budget--; depth == 0 || *budget < 0 {
		return nil, errors.New("the value is too large or nested too deeply")
	}
	v := &Value{at: at}
	switch value := value.(type) {
	case *jinja.Undefined:
		v.scalar = starlark.None
	case *starlark.Dict:
		v.kind = mapping
		for _, pair := range value.Items() {
			item, err := fromJinja(pair[1], at, depth-1, budget)
			if err != nil {
				return nil, err
			}
			v.fields = append(v.fields, newField(pair[0], item))
		}
	case *starlark.List, starlark.Tuple, *starlark.Set:
		v.kind = list
		items, err := jinja.Items(value)
		v.items = make([]*Value, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			v.items[i], err = fromJinja(items[i], at, depth-1, budget)
		}
		return v, err
	default:
		v.scalar = value
	}
	return v, nil
}

func newField(key starlark.Value, value *Value) Field {
	if text, ok := key.(starlark.String); ok {
		return Field{Key: string(text), Value: value}
	}
	return Field{Key: jinja.Str(key), Value: value, typedKey: key}
}

// HasJinja reports whether text needs rendering.
func HasJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Template parses the value's text where it stands in its file.
func (v *Value) Template(env *jinja.Environment) (*jinja.Template, error) {
	return env.ParseAt(v.At(), v.Text())
}

// Render returns the value with the Jinja in its texts rendered. A text made of
// one expression takes that expression's type. What stands under one of the
// keys in later is kept as it is.
func (v *Value) Render(ctx jinja.Context, later ...string) (*Value, error) {
	return v.MapTexts(later, func(text *Value) (*Value, error) {
		if !HasJinja(text.Text()) {
			return text, nil
		}
		return text.Evaluate(text.Text(), ctx)
	})
}

// Evaluate renders a template in the value's place.
func (v *Value) Evaluate(template string, ctx jinja.Context) (*Value, error) {
	parsed, err := typedEnvironment().ParseAt(v.At(), template)
	if err != nil {
		return nil, err
	}
	result, err := parsed.RenderNative(ctx)
	if err != nil {
		return nil, err
	}
	if text, ok := result.(starlark.String); ok && strings.HasSuffix(template, "\n") {
		result = text + "\n" // Jinja drops it, and dbt puts it back
	}
	if jinja.IsUndefined(result) {
		result = starlark.String("")
	}
	return FromJinja(result, v.At())
}

// MapTexts returns the value with each text changed, except under the keys in skip.
func (v *Value) MapTexts(skip []string, change func(*Value) (*Value, error)) (_ *Value, err error) {
	if v.IsText() {
		return change(v)
	}
	if v == nil || v.kind == scalar {
		return v, nil
	}
	changed := &Value{at: v.at, kind: v.kind, items: slices.Clone(v.items), fields: slices.Clone(v.fields)}
	for i, item := range v.items {
		if changed.items[i], err = item.MapTexts(skip, change); err != nil {
			return nil, err
		}
	}
	for i, field := range v.fields {
		if slices.Contains(skip, field.Key) {
			continue
		}
		if changed.fields[i].Value, err = field.Value.MapTexts(skip, change); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// typedEnvironment has dbt's filters as they act in YAML, where they give text a type.
func typedEnvironment() *jinja.Environment {
	literal := func(wanted string, types ...string) jinja.Filter {
		return func(_ jinja.Call, value starlark.Value) (starlark.Value, error) {
			text := jinja.Str(value)
			parsed, ok := jinja.ParseLiteral(text)
			if !ok {
				parsed = starlark.String(text)
			}
			if wanted != "" && !slices.Contains(types, parsed.Type()) {
				return nil, errors.New(jinja.Repr(value) + " is not " + wanted)
			}
			return parsed, nil
		}
	}
	return &jinja.Environment{Filters: map[string]jinja.Filter{
		"as_text": func(_ jinja.Call, value starlark.Value) (starlark.Value, error) {
			return starlark.String(jinja.Str(value)), nil
		},
		"as_native": literal(""),
		"as_bool":   literal("True or False", "bool"),
		"as_number": literal("a number", "int", "float"),
	}}
}
