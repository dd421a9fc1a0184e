package project

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// config is the template's name for the node's config. Calling it sets configs
// while the project loads, and its methods read them in a run.
func (s *Scope) config() starlark.Value {
	return &api.CallableObject{Call: s.setConfig, Object: &api.Object{Name: "config", Find: func(name string) starlark.Value {
		switch name {
		case "get", "require", "meta_get", "meta_require":
			return jinja.NewFunction(name, s.getConfig)
		case "set":
			return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
				var key, value starlark.Value
				if err := call.Unpack("name", &key, "value", &value); err != nil {
					return nil, err
				}
				return s.setConfig(jinja.Call{Thread: call.Thread, Kwargs: []starlark.Tuple{{key, value}}})
			})
		case "persist_relation_docs", "persist_column_docs":
			part := map[string]string{"persist_relation_docs": "relation", "persist_column_docs": "columns"}[name]
			return api.Constant(name, starlark.Bool(s.node.Config.Get("persist_docs", part).Bool(false)))
		case "model":
			return s.model()
		}
		return nil
	}}}
}

func (s *Scope) setConfig(call jinja.Call) (starlark.Value, error) {
	if s.executes() {
		return api.Nothing, nil
	}
	pairs := call.Kwargs
	if len(call.Args) > 0 {
		dict, ok := call.Args[0].(*starlark.Dict)
		if !ok || len(call.Args) > 1 || len(pairs) > 0 {
			return nil, errors.New("config takes either name=value pairs or one dict")
		}
		pairs = dict.Items()
	}
	settings := api.Dict()
	for _, pair := range pairs {
		key := jinja.Str(pair[0])
		if word := bareWord(pair[1]); word != "" && isKnownConfigKey(key) {
			return nil, fmt.Errorf("the config %s is given %s, which is not defined; if it is a name, put it in quotes: '%[2]s'", key, word)
		}
		api.Set(settings, key, pair[1])
	}
	layer, err := document.FromJinja(settings, jinja.CallPosition(call.Thread))
	s.configCalls = append(s.configCalls, layer)
	return api.Nothing, err
}

// bareWord returns the undefined name that a value is, or that a list holds.
func bareWord(value starlark.Value) string {
	items := []starlark.Value{value}
	if list, ok := value.(*starlark.List); ok {
		items, _ = jinja.Items(list) // a list always has them
	}
	for _, item := range items {
		if undefined, ok := item.(*jinja.Undefined); ok {
			return undefined.Name
		}
	}
	return ""
}

func (s *Scope) getConfig(call jinja.Call) (starlark.Value, error) {
	var name string
	var otherwise, validator starlark.Value = starlark.None, nil
	if err := call.Unpack("name", &name, "default?", &otherwise, "validator?", &validator); err != nil {
		return nil, err
	}
	if !s.executes() {
		return api.Nothing, nil
	}
	config := s.project.FullConfig(s.node)
	if strings.HasPrefix(call.Name, "meta_") {
		config = config.Get("meta")
	}
	switch value := config.Get(name); {
	case value != nil:
		return value.Jinja(), nil
	case strings.HasSuffix(call.Name, "require"):
		return nil, fmt.Errorf("%s needs the config %s", s.node.Label(), name)
	default:
		return otherwise, nil
	}
}
