package project

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"

	"asof/internal/project/document"
	"asof/internal/suggest"
)

// entry is one item of a section of a property file.
type entry struct {
	kind Kind
	file *file
	*document.Value
	// err is why the entry did not render. It then stands as it was written.
	err error
}

func (e entry) name() string { return e.Get("name").Text() }

// newNode makes a node that the entry alone declares.
func (e entry) newNode(name string) *Node {
	n := newNode(e.kind, e.file, name)
	n.At = e.At()
	e.describe(n)
	return n
}

func (e entry) describe(n *Node) {
	if n.patchFile != nil {
		n.fail(e.Errorf("%s is described a second time here; the first is at %s", n.Name, n.Properties.At()))
	}
	n.Properties, n.patchFile = e.Value, e.file
	n.fail(e.err)
}

// applyProperties gives nodes what the YAML files say of them, and adds the nodes that only YAML declares.
func (p *Project) applyProperties(nodes []*Node) ([]*Node, error) {
	isYAML := func(f *file) bool {
		return (f.extension() == ".yml" || f.extension() == ".yaml") && f.role != docsPaths && f.path != FileName
	}
	perFile, err := readEach(p.filesWhere(isYAML), readEntries)
	if err != nil {
		return nil, err
	}
	inFiles := map[string][]*Node{}
	for _, n := range nodes {
		inFiles[n.Name] = append(inFiles[n.Name], n)
	}
	var unitTests []entry
	for _, e := range slices.Concat(perFile...) {
		switch {
		case e.kind == UnitTest:
			unitTests = append(unitTests, e) // they need the models' versions
		case e.kind == Source:
			nodes = append(nodes, p.sourceTables(e)...)
		case e.kind == Snapshot && e.Get("relation") != nil:
			n := e.newNode(e.name())
			n.At, n.Code = e.Get("relation").At(), "select * from {{ "+e.Get("relation").Text()+" }}"
			p.setTemplate(n, n.Code)
			nodes = append(nodes, n)
		case e.kind == Model && e.Get("versions").Bool(false):
			p.applyVersions(e, inFiles)
		case e.kind.HasSQL() || e.kind == Seed:
			for _, n := range p.described(e, e.name(), inFiles) {
				e.describe(n)
			}
		default:
			nodes = append(nodes, p.declaration(e))
		}
	}
	for _, e := range unitTests {
		nodes = append(nodes, p.unitTests(e, nodes)...)
	}
	return nodes, nil
}

func readEntries(f *file, text string) ([]entry, error) {
	properties, err := document.Parse(f.shown(), bytes.TrimRight([]byte(text), " \t\r\n")) // as dbt does, which shows in a last block of text
	if err != nil {
		return nil, err
	}
	if !properties.IsNull() && !properties.IsMapping() {
		return nil, properties.Errorf("a property file must be a mapping with keys such as models and sources")
	}
	later := append([]string{"description", "tests", "data_tests", "loaded_at_query"}, hookKeys()...)
	var entries []entry
	for _, kind := range Kinds() {
		section := properties.Get(kind.section())
		if !section.IsNull() && !section.IsList() {
			return nil, section.Errorf("%s must be a list, each item of which starts with '- name:'", kind.section())
		}
		for _, item := range section.Items() {
			if item.Get("name").IsNull() {
				return nil, item.Errorf("each of the %s needs a name", kind.section())
			}
			e := entry{kind: kind, file: f, Value: item}
			if kind.HasSQL() || kind == Seed || kind == Source || kind == Exposure || kind == UnitTest {
				rendered, err := item.Render(f.pkg.yaml, later...)
				e.Value, e.err = rendered.Or(item), err
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// described returns the nodes from files that an entry speaks of, by preference those of its own package.
func (p *Project) described(e entry, name string, inFiles map[string][]*Node) []*Node {
	// dbt lets a seed or a snapshot be described under models.
	found := slices.DeleteFunc(slices.Clone(inFiles[name]), func(n *Node) bool {
		return n.Kind != e.kind && (e.kind != Model || !n.Kind.IsBuilt())
	})
	if own := slices.DeleteFunc(slices.Clone(found), func(n *Node) bool { return n.Package != e.file.pkg }); len(own) > 0 {
		return own
	}
	if len(found) == 0 && e.file.pkg == p.Root {
		hint := suggest.NearestHint(name, slices.Sorted(maps.Keys(inFiles)))
		p.Warn(e.Errorf("there is no %s named %s to describe%s", e.kind, name, hint))
	}
	return found
}

// applyVersions turns the files of a versioned model into versions of one name.
func (p *Project) applyVersions(e entry, inFiles map[string][]*Node) {
	versions := e.Get("versions").Items()
	latest := e.Get("latest_version").Or(slices.MaxFunc(versions, compareVersions).Get("v"))
	for _, version := range versions {
		v := version.Get("v").Text()
		stem := cmp.Or(version.Get("defined_in").Text(), e.name()+"_v"+v)
		if v == latest.Text() && inFiles[stem] == nil {
			stem = e.name()
		}
		for _, n := range p.described(e, stem, inFiles) {
			n.Name, n.Version, n.isLatest = e.name(), v, v == latest.Text()
			n.ID = "model." + n.Package.Name + "." + n.Name + ".v" + v
			n.FQN = append(n.FQN[:len(n.FQN)-1], n.Name, "v"+v)
			own := e
			own.Value = e.Without("versions").Merged(version).
				With("config", e.Get("config").Merged(version.Get("config"))).
				With("columns", versionColumns(e.Get("columns"), version.Get("columns"))).
				With("latest_version", latest)
			own.describe(n)
		}
	}
}

func compareVersions(a, b *document.Value) int {
	x, xErr := strconv.ParseFloat(a.Get("v").Text(), 64)
	y, yErr := strconv.ParseFloat(b.Get("v").Text(), 64)
	if xErr != nil || yErr != nil {
		return cmp.Compare(a.Get("v").Text(), b.Get("v").Text())
	}
	return cmp.Compare(x, y)
}

// versionColumns returns the model's columns that a version includes, and then its own.
func versionColumns(shared, own *document.Value) *document.Value {
	var rule *document.Value
	added := slices.DeleteFunc(slices.Clone(own.Items()), func(column *document.Value) bool {
		if column.Get("name") == nil {
			rule = column
		}
		return column.Get("name") == nil
	})
	kept := slices.DeleteFunc(slices.Clone(shared.Items()), func(column *document.Value) bool {
		name := column.Get("name").Text()
		isReplaced := slices.ContainsFunc(added, func(other *document.Value) bool { return other.Get("name").Text() == name })
		isLeftOut := rule.Get("include").IsList() && !slices.Contains(rule.Get("include").Texts(), name)
		return isReplaced || isLeftOut || slices.Contains(rule.Get("exclude").Texts(), name)
	})
	return document.List(append(kept, added...)...)
}

// declaration makes a node that nothing runs, such as an exposure. It stands in
// the graph for selectors and macros.
func (p *Project) declaration(e entry) *Node {
	n := e.newNode(e.name())
	uses := e.Get("depends_on").Texts()
	if e.kind == SemanticModel {
		uses = []string{e.Get("model").Text()}
	}
	calls := ""
	for _, call := range uses {
		calls += "{{ " + call + " }}"
	}
	p.setTemplate(n, calls)
	return n
}
