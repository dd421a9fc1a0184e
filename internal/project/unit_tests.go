package project

import (
	"errors"
	"slices"
	"strings"

	"asof/internal/project/document"
	"asof/internal/suggest"
)

// unitTests makes a node for each version of its model that a unit test is about.
func (p *Project) unitTests(e entry, nodes []*Node) []*Node {
	model, chosen := e.Get("model").Text(), e.Get("versions")
	var versions []string
	for _, n := range nodes {
		isIncluded := chosen.Get("include").IsNull() || slices.Contains(chosen.Get("include").Texts(), n.Version)
		if n.Name == model && n.Version != "" && isIncluded && !slices.Contains(chosen.Get("exclude").Texts(), n.Version) {
			versions = append(versions, n.Version)
		}
	}
	if versions == nil {
		versions = []string{""}
	}
	var tests []*Node
	for _, version := range versions {
		n := e.newNode(e.name())
		n.ID = "unit_test." + n.Package.Name + "." + model + "." + n.Name
		n.FQN = slices.Insert(n.FQN, len(n.FQN)-1, model)
		n.references = []reference{{at: e.Get("model").Or(e.Value).At(), name: model, version: version}}
		if version != "" {
			n.ID, n.Version = n.ID+"_v"+version, version
		} else if !chosen.IsNull() {
			n.fail(chosen.Errorf("%s has no such version", model))
		}
		n.fail(checkUnitTest(e.Value))
		tests = append(tests, n)
	}
	return tests
}

// checkUnitTest refuses a key that nothing reads, since the test would then check less than it seems to.
func checkUnitTest(test *document.Value) error {
	only := func(mapping *document.Value, what, keys string) error {
		if !mapping.IsNull() && !mapping.IsMapping() {
			return mapping.Errorf("%s must be a mapping with the keys %s", what, keys)
		}
		known := strings.Split(keys, ", ")
		for _, field := range mapping.Fields() {
			if !slices.Contains(known, field.Key) {
				return field.Value.Errorf("%s has no key %q%s", what, field.Key, suggest.NearestHint(field.Key, known))
			}
		}
		return nil
	}
	faults := []error{
		only(test, "a unit test", "name, model, description, given, expect, overrides, config, versions"),
		only(test.Get("expect"), "expect", "rows, format, fixture"),
		only(test.Get("overrides"), "overrides", "macros, vars, env_vars"),
	}
	for _, given := range test.Get("given").Items() {
		faults = append(faults, only(given, "an item of given", "input, rows, format, fixture"))
	}
	if test.Get("expect").IsNull() {
		faults = append(faults, test.Errorf("a unit test needs expect"))
	}
	return errors.Join(faults...)
}

// Tested returns the model of a unit test, or nil if there is none.
func (n *Node) Tested() *Node {
	if n.Kind != UnitTest || len(n.Parents) == 0 {
		return nil
	}
	return n.Parents[0]
}

// Fixture returns the text and the extension of the file that a unit test names.
func (n *Node) Fixture(name *document.Value) (text, extension string, err error) {
	var names []string
	for _, f := range n.Package.files {
		if f.role != testPaths || !strings.HasPrefix(f.inFolder, "fixtures/") || f.extension() != ".csv" && f.extension() != ".sql" {
			continue
		}
		if names = append(names, f.stem()); f.stem() == name.Text() {
			text, err = f.read()
			return text, f.extension(), err
		}
	}
	return "", "", name.Errorf("tests/fixtures has no CSV or SQL file named %s%s", name.Text(), suggest.NearestHint(name.Text(), names))
}
