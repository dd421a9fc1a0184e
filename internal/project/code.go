package project

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/document"
)

// readFiles makes a node of each SQL file, snapshot block, Python model and seed.
func (p *Project) readFiles() []*Node {
	files := p.filesWhere(func(f *file) bool { return f.kind().HasSQL() })
	perFile := make([][]*Node, len(files))
	inParallel(files, func(i int, f *file) { perFile[i] = p.readNodes(f) })
	nodes := slices.Concat(perFile...)
	for _, f := range p.filesWhere(func(f *file) bool { return f.kind() == Seed }) {
		nodes = append(nodes, newNode(Seed, f, f.stem()))
	}
	return nodes
}

func (p *Project) readNodes(f *file) []*Node {
	switch text, err := f.read(); {
	case err != nil:
		n := newNode(f.kind(), f, f.stem())
		n.fail(err)
		return []*Node{n}
	case f.kind() == Snapshot:
		return p.readSnapshots(f, text)
	default:
		return []*Node{p.readCode(f, text)}
	}
}

func (p *Project) readCode(f *file, text string) *Node {
	n := newNode(f.kind(), f, f.stem())
	n.fail(document.CheckUTF8(f.shown(), []byte(text)))
	n.Code, n.IsPython = strings.TrimSpace(text), f.extension() == ".py"
	if n.Kind == Analysis {
		n.FQN = slices.Insert(n.FQN, 1, "analysis")
	}
	if n.IsPython {
		p.setTemplate(n, callsInPython(text))
		n.Err = nil // the calls are read only as far as they can be
		return n
	}
	blank := text[:strings.Index(text, n.Code)]
	n.At.Line += strings.Count(blank, "\n")
	n.At.Column += len(blank) - strings.LastIndex(blank, "\n") - 1
	template := p.setTemplate(n, n.Code)
	if template == nil {
		return n
	}
	if i := slices.IndexFunc(template.Blocks(), func(b *jinja.Block) bool { return b.Tag == "snapshot" }); i >= 0 {
		n.fail(document.ErrorAt(template.Blocks()[i].Position(), "a snapshot block cannot stand among the %s; move this file to snapshots/", n.Kind.section()))
	}
	return n
}

// setTemplate gives the node a template that begins where the node does. It returns nil if that does not parse.
func (p *Project) setTemplate(n *Node, text string) *jinja.Template {
	template, err := p.env.ParseAt(n.At, text)
	if err != nil {
		n.fail(err)
		return nil
	}
	n.template = template
	return template
}

// callsInPython spells a Python model's calls of ref, source and config as
// Jinja, so that the model takes its place in the graph.
func callsInPython(code string) string {
	var calls strings.Builder
	for _, call := range regexp.MustCompile(`\bdbt\.((?:ref|source|config)\([^()]*\))`).FindAllStringSubmatch(code, -1) {
		calls.WriteString("{{ " + call[1] + " }}")
	}
	return calls.String()
}

func (p *Project) readSnapshots(f *file, text string) []*Node {
	snapshot := func(name string) *Node {
		n := newNode(Snapshot, f, name)
		n.FQN = slices.Insert(n.FQN, len(n.FQN)-1, f.stem())
		return n
	}
	var nodes []*Node
	blocks, err := p.env.ParseBlocks(f.shown(), text)
	if notText := document.CheckUTF8(f.shown(), []byte(text)); notText != nil {
		blocks, err = nil, notText
	}
	for _, block := range blocks {
		if block.Tag == "snapshot" {
			n := snapshot(block.Name)
			n.At, n.Code, n.template = block.Position(), block.Body, block
			nodes = append(nodes, n)
		}
	}
	if err == nil {
		if nodes == nil && !IsBlank(text) && !strings.Contains(text, "endsnapshot") { // one in a comment is meant to be off
			p.Warn(fmt.Errorf("%s has no {%% snapshot name %%} block, so it is not a snapshot", f.shown()))
		}
		return nodes
	}
	// The broken snapshots keep their names, so that selecting one reports the fault.
	for _, opening := range regexp.MustCompile(`\{%-?\s*snapshot\s+(\w+)`).FindAllStringSubmatch(text, -1) {
		nodes = append(nodes, snapshot(opening[1]))
	}
	if nodes == nil {
		nodes = append(nodes, snapshot(f.stem()))
	}
	for _, n := range nodes {
		n.fail(err)
	}
	return nodes
}
