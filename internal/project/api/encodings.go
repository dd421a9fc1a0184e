package api

import (
	"encoding/json"
	"errors"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/document"
)

func fromJSON(text starlark.Value) (starlark.Value, error) {
	if !json.Valid([]byte(jinja.Str(text))) {
		return nil, errors.New("not JSON")
	}
	decoder := json.NewDecoder(strings.NewReader(jinja.Str(text)))
	decoder.UseNumber()
	return nextJSON(decoder), nil
}

// nextJSON reads a value of valid JSON by its tokens, which keeps the order of keys.
func nextJSON(decoder *json.Decoder) starlark.Value {
	token, _ := decoder.Token()
	opening, nested := token.(json.Delim)
	if !nested {
		return jinja.FromGo(token)
	}
	var items []starlark.Value
	for decoder.More() {
		items = append(items, nextJSON(decoder))
	}
	_, _ = decoder.Token()
	if opening == '[' {
		return starlark.NewList(items)
	}
	dict := Dict()
	for i := 0; i < len(items); i += 2 {
		Set(dict, jinja.Str(items[i]), items[i+1])
	}
	return dict
}

func fromYAML(text starlark.Value) (starlark.Value, error) {
	value, err := document.Parse("fromyaml", []byte(jinja.Str(text)))
	return value.Jinja(), err
}

func toJSON(call jinja.Call) (starlark.Value, error) {
	return encode(call, jinja.JSON)
}

func toYAML(call jinja.Call) (starlark.Value, error) {
	return encode(call, func(value starlark.Value, sortKeys bool) (string, error) {
		copied, err := document.FromJinja(value, jinja.Position{})
		if err != nil {
			return "", err
		}
		if sortKeys {
			copied = copied.Sorted()
		}
		return copied.YAML()
	})
}

func encode(call jinja.Call, encoder func(value starlark.Value, sortKeys bool) (string, error)) (starlark.Value, error) {
	var value, otherwise starlark.Value = nil, starlark.None
	var sortKeys jinja.Flag
	if err := call.Unpack("value", &value, "default?", &otherwise, "sort_keys?", &sortKeys); err != nil {
		return nil, err
	}
	text, err := encoder(value, bool(sortKeys))
	if err != nil && otherwise != starlark.None {
		return otherwise, nil
	}
	return starlark.String(text), err
}
