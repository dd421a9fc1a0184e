package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v3"

	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// maxValues bounds what aliases may multiply a small file into.
const maxValues = 2_000_000

// Read parses the file at path, and calls it name in errors.
func Read(path, name string) (*Value, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

// Parse reads YAML as dbt does: with libyaml's grammar and YAML 1.1's types, and
// with the last of two equal keys winning. An empty text gives nil.
func Parse(file string, text []byte) (*Value, error) {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for _, node := range []*yaml.Node{&root, &second} {
		if err := decoder.Decode(node); err != nil && !errors.Is(err, io.EOF) {
			return nil, cmp.Or(CheckUTF8(file, text), syntaxError(file, err))
		}
	}
	if len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("%s:%d: a second YAML document starts here; a file may hold only one", file, second.Line)
	}
	if len(root.Content) == 0 {
		return nil, nil
	}
	return (&converter{file: file}).convert(root.Content[0], 0)
}

// CheckUTF8 names the first line of a file that is in another encoding.
func CheckUTF8(file string, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return ErrorAt(jinja.Position{File: file, Line: number, Column: 1}, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return nil
}

func syntaxError(file string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		line, problem, _ := strings.Cut(rest, ": ")
		return fmt.Errorf("%s:%s: this is not valid YAML: %s", file, line, problem)
	}
	return fmt.Errorf("%s:1: this is not valid YAML: %s", file, message)
}

type converter struct {
	file  string
	count int
}

func (c *converter) convert(node *yaml.Node, depth int) (_ *Value, err error) {
	v := &Value{at: jinja.Position{File: c.file, Line: node.Line, Column: node.Column}}
	if c.count++; c.count > maxValues || depth > maxDepth {
		return nil, v.Errorf("the YAML is too large or nested too deeply")
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case yaml.MappingNode:
		v.kind = mapping
		err = c.fill(v, node.Content, depth)
	case yaml.SequenceNode:
		v.kind, v.items = list, make([]*Value, len(node.Content))
		for i := 0; i < len(v.items) && err == nil; i++ {
			v.items[i], err = c.convert(node.Content[i], depth+1)
		}
	default:
		v.scalar = scalarOf(node)
	}
	return v, err
}

func (c *converter) fill(v *Value, keysAndValues []*yaml.Node, depth int) error {
	for i := 0; i < len(keysAndValues); i += 2 {
		key, err := c.convert(keysAndValues[i], depth+1)
		if err != nil {
			return err
		}
		if key.kind != scalar {
			return key.Errorf(`a key must be plain text; if this is Jinja, put it in quotes: "{{ ... }}"`)
		}
		value, err := c.convert(keysAndValues[i+1], depth+1)
		if err != nil {
			return err
		}
		if keysAndValues[i].Tag != "!!merge" {
			v.set(newField(key.scalar, value))
			continue
		}
		for _, merged := range value.Items() {
			for _, field := range merged.fields {
				if v.index(field.Key) < 0 {
					v.set(field)
				}
			}
		}
	}
	return nil
}

func scalarOf(node *yaml.Node) starlark.Value {
	text := node.Value
	if node.Style != 0 && node.Tag == "!!str" { // in quotes, in a block, or tagged as text
		return starlark.String(text)
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return starlark.None
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return starlark.True
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return starlark.False
	}
	var number float64
	digits := strings.ReplaceAll(text, "_", "")
	switch node.Tag {
	case "!!int", "!!float":
		if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return starlark.MakeInt64(whole)
		}
		// YAML 1.1 has no float without a point, so 1e5 and 089 are text.
		if strings.Contains(text, ".") && node.Decode(&number) == nil && !math.IsNaN(number) {
			return starlark.Float(number)
		}
	case "!!timestamp":
		return timeOf(node)
	}
	return starlark.String(text)
}

func timeOf(node *yaml.Node) starlark.Value {
	var moment time.Time
	_, clock, hasClock := strings.Cut(node.Value, ":")
	switch {
	case node.Decode(&moment) != nil, len(node.Value) < len(time.DateOnly):
		return starlark.String(node.Value)
	case !hasClock:
		return pymodules.Date(moment)
	case strings.ContainsAny(clock, "Z+-"):
		return pymodules.Datetime(moment)
	default:
		return pymodules.NaiveDatetime(moment)
	}
}

// YAML writes the value as a YAML document.
func (v *Value) YAML() (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(v.node()), encoder.Close())
	return text.String(), err
}

func (v *Value) node() *yaml.Node {
	node := new(yaml.Node)
	switch {
	case v.IsList():
		node.Kind = yaml.SequenceNode
		for _, item := range v.items {
			node.Content = append(node.Content, item.node())
		}
	case v.IsMapping():
		node.Kind = yaml.MappingNode
		for _, field := range v.fields {
			node.Content = append(node.Content, Text(field.Key).node(), field.Value.node())
		}
	case v.IsText():
		_ = node.Encode(v.Text()) // text always encodes, in quotes if it would read as another type
	case v.IsNull():
		node.Kind, node.Value = yaml.ScalarNode, "null"
	default:
		node.Kind, node.Value = yaml.ScalarNode, v.Text()
		if v.scalar.Type() == "bool" {
			node.Value = strings.ToLower(node.Value)
		}
	}
	return node
}
