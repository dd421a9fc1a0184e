package project

import (
	"cmp"
	"slices"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/document"
	"asof/internal/suggest"
)

// reference is a call of ref or source.
type reference struct {
	at jinja.Position
	// name is source.table for a source.
	pkg, name, version string
	isSource           bool
	// node is set where the target is known without looking.
	node *Node
}

func (n *Node) referenceName() string {
	if n.Kind == Source {
		return n.Label()
	}
	return n.Name
}

func (n *Node) isEnabled() bool { return n.Config.Get("enabled").Bool(true) }

// link joins each node to those it reads, and puts the nodes in order.
func (p *Project) link(nodes []*Node) {
	p.named = map[string][]*Node{}
	for _, n := range nodes {
		if n.Kind.IsBuilt() || n.Kind == Source {
			p.named[n.referenceName()] = append(p.named[n.referenceName()], n)
		}
	}
	for _, n := range nodes {
		if n.isEnabled() && p.linkParents(n) {
			p.Nodes = append(p.Nodes, n)
		} else {
			p.Disabled = append(p.Disabled, n)
		}
	}
	p.hooks = slices.DeleteFunc(p.hooks, func(n *Node) bool { return !n.isEnabled() })
	p.refuseClashes()
	p.order()
	for _, n := range p.Nodes {
		for _, parent := range n.Parents {
			parent.Children = append(parent.Children, n)
		}
	}
}

// linkParents reports false for a test of something that is switched off, which goes with it.
func (p *Project) linkParents(n *Node) bool {
	if n.Generic != nil && !n.Generic.Subject.isEnabled() {
		return false
	}
	for _, ref := range n.references {
		parent, err := p.resolve(ref, n.Package)
		switch {
		case err != nil && (n.Kind == Test || n.Kind == UnitTest && len(p.named[ref.name]) > 0):
			if len(p.named[ref.name]) == 0 && n.Package == p.Root {
				p.Warn(err)
			}
			return false
		case err != nil:
			n.fail(err)
		case !slices.Contains(n.Parents, parent):
			n.Parents = append(n.Parents, parent)
			if !parent.isPlaced {
				n.fail(document.ErrorAt(cmp.Or(ref.at, n.At), "%s does not load, so its table is not known: %w", parent.Label(), parent.Err))
			}
		}
	}
	return true
}

// resolve prefers the root project's node, then that of the package that asks.
func (p *Project) resolve(ref reference, asker *Package) (*Node, error) {
	if ref.node != nil {
		return ref.node, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(p.named[ref.name]), func(n *Node) bool {
		fitsVersion := n.Version == ref.version || ref.version == "" && n.isLatest
		return ref.isSource != (n.Kind == Source) || ref.pkg != "" && n.Package.Name != ref.pkg || !fitsVersion
	})
	enabled := slices.DeleteFunc(slices.Clone(fitting), func(n *Node) bool { return !n.isEnabled() })
	preferred := []*Package{p.Root, asker}
	if p.behaves("require_ref_searches_node_package_before_root") {
		slices.Reverse(preferred)
	}
	for _, pkg := range preferred {
		if i := slices.IndexFunc(enabled, func(n *Node) bool { return n.Package == pkg }); i >= 0 {
			return enabled[i], nil
		}
	}
	switch {
	case len(enabled) == 1:
		return enabled[0], nil
	case len(enabled) > 1:
		return nil, document.ErrorAt(ref.at, "both %s and %s have a %q; name the package, as in ref('%[1]s', '%[3]s')",
			enabled[0].Package.Name, enabled[1].Package.Name, ref.name)
	case len(fitting) > 0:
		return nil, document.ErrorAt(ref.at, "%s is disabled, at %s", fitting[0].Label(), fitting[0].Config.Get("enabled").At())
	}
	return nil, p.notFound(ref)
}

func (p *Project) notFound(ref reference) error {
	what := "model, seed or snapshot"
	if ref.isSource {
		what = "source"
	}
	if ref.version != "" {
		what = "version " + ref.version + " of a model"
	}
	if ref.pkg != "" {
		what += " in the package " + ref.pkg
	}
	var known []string
	for name, nodes := range p.named {
		if ref.isSource == (nodes[0].Kind == Source) && name != ref.name {
			known = append(known, name)
		}
	}
	slices.Sort(known)
	return document.ErrorAt(ref.at, "there is no %s named %q%s", what, ref.name, suggest.NearestHint(ref.name, known))
}

// refuseClashes fails nodes that share a name or a table. A snapshot keeps its
// table against a model or a seed, even while it is switched off.
func (p *Project) refuseClashes() {
	byID, byTable := map[string]*Node{}, map[string]*Node{}
	table := func(n *Node) string { return strings.ToLower(strings.Join(n.Relation.Path[:], "\x00")) }
	for _, n := range slices.Concat(p.Disabled, p.Nodes) {
		if n.Kind == Snapshot && n.isPlaced {
			byTable[table(n)] = n
		}
	}
	for _, n := range p.Nodes {
		if owner := byTable[table(n)]; owner != nil && (n.Kind == Model || n.Kind == Seed) && !n.IsEphemeral() {
			n.fail(n.Errorf("the %s %s would replace the history %s, which the snapshot at %s keeps; give it another name or schema",
				n.Kind, n.Label(), owner.Relation.Place(), owner.At))
		}
	}
	clear(byTable)
	for _, n := range p.Nodes {
		if !n.Kind.IsBuilt() && n.Kind != Source || n.Err != nil {
			continue
		}
		id := n.Package.Name + "." + n.Label()
		if other := byID[id]; other != nil {
			failBoth(n, other, "have the same name; rename one")
		}
		byID[id] = n
		if n.Kind == Source || n.IsEphemeral() {
			continue
		}
		if other := byTable[table(n)]; other != nil && other.Relation.Path != n.Relation.Path {
			failBoth(n, other, "have names that differ only by case, so both would build "+n.Relation.Place().String()+"; rename one")
		} else if other != nil {
			failBoth(n, other, "would both build "+n.Relation.Place().String()+"; give one another alias or schema")
		}
		byTable[table(n)] = n
	}
}

func failBoth(a, b *Node, problem string) {
	for _, pair := range [][2]*Node{{a, b}, {b, a}} {
		pair[0].fail(pair[0].Errorf("%s and %s (%s) %s", pair[0].Label(), pair[1].Label(), pair[1].At.File, problem))
	}
}

// order sorts the nodes by depth. It fails the nodes of a cycle, and cuts it.
func (p *Project) order() {
	done := make(map[*Node]bool, len(p.Nodes))
	var path []*Node
	var visit func(n *Node)
	visit = func(n *Node) {
		done[n], path = false, append(path, n)
		n.Parents = slices.DeleteFunc(n.Parents, func(parent *Node) bool {
			finished, seen := done[parent]
			if seen && !finished {
				failCycle(path[slices.Index(path, parent):])
				return true
			}
			if !seen {
				visit(parent)
			}
			n.Depth = max(n.Depth, parent.Depth+1)
			return false
		})
		done[n], path = true, path[:len(path)-1]
	}
	for _, n := range p.Nodes {
		if !done[n] {
			visit(n)
		}
	}
	slices.SortStableFunc(p.Nodes, CompareNodes)
}

// CompareNodes orders nodes as they run on one thread: parents first, and then by id.
func CompareNodes(a, b *Node) int {
	return cmp.Or(cmp.Compare(a.Depth, b.Depth), strings.Compare(a.ID, b.ID))
}

func failCycle(cycle []*Node) {
	var names []string
	for _, n := range cycle {
		names = append(names, n.Label())
	}
	for _, n := range cycle {
		n.fail(n.Errorf("there is a cycle: %s reads %s", strings.Join(names, " reads "), names[0]))
	}
}
