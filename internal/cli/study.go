package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"asof/internal/build"
	"asof/internal/lineage"
	"asof/internal/project"
	"asof/internal/sqltree"
)

// study is what the commands that read a project's SQL work with.
type study struct {
	bench  *build.Workbench
	parser *sqltree.Parser
	reader *lineage.Reader
}

func (a *app) withStudy(ctx context.Context, p *project.Project, readOnly bool, work func(study) error) error {
	parser, err := sqltree.Open(ctx)
	if err != nil {
		return err
	}
	bench := build.NewWorkbench(ctx, p, a.access(readOnly))
	return errors.Join(work(study{bench, parser, lineage.NewReader(ctx, bench, parser)}), bench.Close(), parser.Close(), ctx.Err())
}

// concludeStudy fails for what is not checked only under --warn-error.
func (a *app) concludeStudy(summary string, faults, unchecked int) error {
	if unchecked > 0 {
		summary += fmt.Sprintf("; %d not checked", unchecked)
	}
	return a.conclude(summary, faults > 0 || unchecked > 0 && a.projectFlags.warnError)
}

// ownNodes loads the project, and returns the selected nodes of some kinds. Those of packages are not the user's to mend.
func (a *app) ownNodes(selection *selectionFlags, kinds ...project.Kind) (*project.Project, []*project.Node, error) {
	p, err := a.loadProject()
	if err != nil {
		return nil, nil, err
	}
	nodes, err := selection.nodes(p, "", func(n *project.Node) bool { return n.Package == p.Root && slices.Contains(kinds, n.Kind) })
	return p, nodes, err
}
