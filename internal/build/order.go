package build

import (
	"maps"
	"slices"

	"asof/internal/project"
)

// waits lists for each node those that must be done before it: its parents, and the tests that guard it.
// As in dbt, a data test guards the nodes below all that it reads, and a unit test guards its model.
func (r *run) waits(selected map[*project.Node]bool) map[*project.Node][]*project.Node {
	waits := make(map[*project.Node][]*project.Node, len(r.project.Nodes))
	for _, n := range r.project.Nodes {
		waits[n] = slices.Clip(n.Parents)
	}
	if r.CompileOnly || r.rehearses || !slices.ContainsFunc(r.Nodes, func(n *project.Node) bool { return n.Kind.IsBuilt() }) {
		return waits
	}
	below := descendants{}
	for _, test := range r.Nodes {
		if test.Kind == project.Test {
			for _, n := range below.firstOfAll(test.Parents) {
				waits[n] = append(waits[n], test)
			}
		}
	}
	unitTests := map[*project.Node][]*project.Node{}
	for _, test := range r.Nodes {
		if model := test.Tested(); model != nil && (selected[model] || model.IsEphemeral()) {
			waits[test], unitTests[model] = waits[model], append(unitTests[model], test)
		}
	}
	maps.Copy(waits, unitTests)
	return waits
}

// descendants remembers what stands below a node, tests apart.
type descendants map[*project.Node]map[*project.Node]bool

func (d descendants) of(top *project.Node) map[*project.Node]bool {
	if d[top] == nil {
		d[top] = map[*project.Node]bool{}
		for front := []*project.Node{top}; len(front) > 0; {
			for _, child := range pop(&front).Children {
				if !d[top][child] && !child.Kind.IsTest() {
					d[top][child], front = true, append(front, child)
				}
			}
		}
	}
	return d[top]
}

// firstOfAll returns nodes below all the tops, from which every other such node descends.
func (d descendants) firstOfAll(tops []*project.Node) (first []*project.Node) {
	if len(tops) == 0 {
		return nil
	}
	if len(tops) == 1 {
		return slices.DeleteFunc(slices.Clone(tops[0].Children), func(n *project.Node) bool { return n.Kind.IsTest() })
	}
	isBelowAll := func(n *project.Node) bool {
		return !slices.ContainsFunc(tops, func(top *project.Node) bool { return !d.of(top)[n] })
	}
	for n := range d.of(tops[0]) {
		if isBelowAll(n) && !slices.ContainsFunc(n.Parents, isBelowAll) {
			first = append(first, n)
		}
	}
	return first
}
