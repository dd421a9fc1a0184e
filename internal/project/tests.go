package project

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// GenericTest is one use of a test macro on a node or on one of its columns.
type GenericTest struct {
	Namespace, Name string
	// Arguments are as the project wrote them, with column_name and model.
	Arguments *document.Value
	Subject   *Node
}

const (
	testArguments = "_dbt_generic_test_kwargs"
	// A longer name gets a hash as its alias, since engines limit the length of names.
	longestTestName = 63
)

// genericTests makes a node of each test that the nodes' properties declare.
func (p *Project) genericTests(nodes []*Node) []*Node {
	var tests []*Node
	for _, subject := range nodes {
		declare := func(owner *document.Value, column string, tags []*document.Value) {
			for _, declared := range owner.Get("data_tests").Or(owner.Get("tests")).Items() {
				tests = append(tests, p.genericTest(subject, declared, column, tags))
			}
		}
		for _, column := range subject.Properties.Get("columns").Items() {
			name := column.Get("name").Text()
			if column.Get("quote").Bool(false) {
				name = api.Quote(name)
			}
			declare(column, name, append(column.Get("tags").Items(), column.Get("config", "tags").Items()...))
		}
		declare(subject.Properties, "", nil)
	}
	return tests
}

func (p *Project) genericTest(subject *Node, declared *document.Value, column string, tags []*document.Value) *Node {
	macro, given := declared.Text(), document.Mapping()
	switch {
	case declared.Get("test_name") != nil:
		macro, given = declared.Get("test_name").Text(), declared.Without("test_name")
	case len(declared.Fields()) == 1:
		macro, given = declared.Fields()[0].Key, declared.Fields()[0].Value
	}
	if column != "" {
		given = given.With("column_name", document.Text(column))
	}
	given = given.Without("arguments").Merged(given.Get("arguments"))
	configKeys := []string{
		"severity", "tags", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc",
		"store_failures", "store_failures_as", "meta", "database", "schema", "alias",
	}
	arguments := given.Without(append(configKeys, "config", "name", "description")...)
	config, err := given.Without(append(arguments.Keys(), "config", "name", "description")...).Merged(given.Get("config")).Render(subject.patchFile.pkg.yaml)

	test := &GenericTest{Name: macro, Subject: subject}
	if namespace, name, qualified := strings.Cut(macro, "."); qualified {
		test.Namespace, test.Name = namespace, name
	}
	name := cmp.Or(given.Get("name").Text(), test.longName(arguments))
	if given.Get("name") == nil && len(name) > longestTestName && config.Get("alias") == nil {
		prefix := test.prefix()
		config = config.With("alias", document.Text(prefix[:min(len(prefix), 30)]+"_"+api.MD5(name)))
	}
	test.Arguments = arguments.With("model", document.Text("{{ get_where_subquery("+subject.Call()+") }}"))

	n := newNode(Test, subject.patchFile, name)
	n.Generic, n.At = test, declared.At()
	n.ID += "." + test.hash(name)
	config = config.With("tags", document.List(append(slices.Clone(tags), config.Get("tags").Items()...)...))
	n.Properties = document.Mapping().With("config", config).With("description", given.Get("description"))
	n.Code = "{{ " + test.macroName() + "(**" + testArguments + ") }}"
	n.fail(err)
	if declared.IsMapping() && len(declared.Fields()) != 1 && declared.Get("test_name") == nil {
		n.fail(declared.Errorf("a test must be a name, or a mapping with that name as its one key; indent its arguments under the name"))
	}
	return n
}

// StoresFailures reports whether the node is a data test whose rows are kept under its name.
func (p *Project) StoresFailures(n *Node) bool {
	if n.Kind != Test {
		return false
	}
	if how := n.Config.Get("store_failures_as"); !how.IsNull() {
		return how.Text() != "ephemeral"
	}
	return n.Config.Get("store_failures").Bool(p.Options.StoreFailures)
}

func (t *GenericTest) macroName() string {
	return strings.TrimPrefix(t.Namespace+".test_"+t.Name, ".")
}

func (t *GenericTest) prefix() string {
	name := t.Name
	if t.Subject.Kind == Source {
		name = "source_" + name
	}
	return strings.TrimPrefix(t.Namespace+"_", "_") + name + "_" + strings.ReplaceAll(t.Subject.Label(), ".", "_")
}

// longName and hash give a test the name and id that dbt gives it, by which orchestrators and selectors know it.
func (t *GenericTest) longName(arguments *document.Value) string {
	var parts []string
	for _, key := range slices.Sorted(slices.Values(arguments.Keys())) {
		values := []*document.Value{arguments.Get(key)}
		if value := values[0]; value.IsList() {
			values = value.Items()
		} else if value.IsMapping() {
			values = nil
			for _, field := range value.Fields() {
				values = append(values, field.Value)
			}
		}
		for _, value := range values {
			parts = append(parts, asWord(jinja.Str(value.Jinja())))
		}
	}
	return t.prefix() + "_" + strings.Join(parts, "__")
}

// asWord puts one underscore in place of each run of characters that a name cannot hold.
func asWord(text string) string {
	var word strings.Builder
	inRun := false
	for _, c := range []byte(text) {
		fits := c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if fits {
			word.WriteByte(c)
		} else if !inRun {
			word.WriteByte('_')
		}
		inRun = !fits
	}
	return word.String()
}

func (t *GenericTest) hash(name string) string {
	metadata := api.Dict("kwargs", allAsText(t.Arguments.Sorted()), "name", t.Name, "namespace", cmp.Or(t.Namespace, "None"))
	return api.MD5(name + jinja.Repr(metadata))[22:]
}

func allAsText(value *document.Value) starlark.Value {
	switch {
	case value.IsMapping():
		dict := api.Dict()
		for _, field := range value.Fields() {
			api.Set(dict, field.Key, allAsText(field.Value))
		}
		return dict
	case value.IsList():
		var items []starlark.Value
		for _, item := range value.Items() {
			items = append(items, allAsText(item))
		}
		return starlark.NewList(items)
	default:
		return starlark.String(jinja.Str(value.Jinja()))
	}
}
