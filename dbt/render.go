package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// Renderer calls the macros with no project around them. Every relation is given as SQL, so none is looked up.
type Renderer struct {
	blocks  map[string]*jinja.Block
	globals jinja.Vars
}

// Arguments are a macro's, by name.
type Arguments map[string]any

// NewRenderer takes the engine's type in a dbt profile.
func NewRenderer(adapter string) (*Renderer, error) {
	blocks, err := Macros(&jinja.Environment{BlockTags: []string{"test"}})
	r, macros := &Renderer{blocks: map[string]*jinja.Block{}}, starlark.StringDict{}
	for _, block := range blocks {
		r.blocks[block.Name], macros[block.Name] = block, block.Macro(nil)
	}
	r.globals = jinja.Vars{
		Name:      &starlarkstruct.Module{Name: Name, Members: macros},
		"execute": starlark.True,
		"modules": pymodules.Modules(),
		"return":  withFirstArgument(func(value starlark.Value) (starlark.Value, error) { return nil, jinja.Return(value) }),
		"adapter": withMethod("dispatch", func(name starlark.Value) (starlark.Value, error) {
			return cmp.Or(macros[adapter+"__"+jinja.Str(name)], macros["default__"+jinja.Str(name)]), nil
		}),
		"exceptions": withMethod("raise_compiler_error", func(message starlark.Value) (starlark.Value, error) {
			return nil, errors.New(jinja.Str(message))
		}),
	}
	return r, err
}

// SQL returns what a macro or a generic test gives.
func (r *Renderer) SQL(macro string, arguments Arguments) (string, error) {
	block := r.blocks[macro]
	if block == nil {
		return "", fmt.Errorf("the package %s has no macro %s", Name, macro)
	}
	var named []starlark.Tuple
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		named = append(named, starlark.Tuple{starlark.String(name), jinja.FromGo(arguments[name])})
	}
	result, err := block.Call(jinja.Context{Globals: r.globals}, nil, named)
	if err != nil {
		return "", err
	}
	return jinja.Str(result), nil
}

type function func(starlark.Value) (starlark.Value, error)

func withFirstArgument(f function) starlark.Value {
	return jinja.NewFunction("", func(call jinja.Call) (starlark.Value, error) { return f(call.Args[0]) })
}

func withMethod(name string, f function) starlark.Value {
	return &starlarkstruct.Module{Members: starlark.StringDict{name: withFirstArgument(f)}}
}
