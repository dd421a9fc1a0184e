package project

import (
	"fmt"
	"slices"

	"asof/internal/project/document"
)

// operations makes a node of each on-run-start and on-run-end hook, in the order
// in which they run: the installed packages' first.
func (p *Project) operations() []*Node {
	var nodes []*Node
	for _, pkg := range append(slices.Clone(p.packages[1:]), p.Root) {
		for _, moment := range []string{OnRunStart, OnRunEnd} {
			for i, hook := range pkg.Settings.Get(moment).Items() {
				f := &file{pkg: pkg, path: "./" + FileName, inFolder: "hooks/" + FileName}
				n := newNode(Operation, f, fmt.Sprintf("%s-%s-%d", pkg.Name, moment, i))
				n.At, n.Code = hook.At(), hook.Text()
				n.Properties = configOf("tags", document.Text(moment))
				p.setTemplate(n, n.Code)
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// The moments of a project's own hooks.
const (
	OnRunStart = "on-run-start"
	OnRunEnd   = "on-run-end"
)

// Operations returns the project's hooks for a moment, in order.
func (p *Project) Operations(moment string) []*Node {
	return slices.DeleteFunc(slices.Clone(p.hooks), func(n *Node) bool { return !slices.Contains(n.Tags(), moment) })
}

// configOf returns properties that set one config.
func configOf(key string, value *document.Value) *document.Value {
	return document.Mapping().With("config", document.Mapping().With(key, value))
}
