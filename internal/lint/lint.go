// Package lint finds the known mistakes in keeping a history (snapshots.go) and in joining to one (joins.go).
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"asof/internal/jinja"
	"asof/internal/lineage"
	"asof/internal/project"
)

// The rules, by the names that switch them off.
const (
	inclusiveEnd   = "inclusive-end"
	nullEnd        = "null-end"
	innerJoin      = "inner-join"
	timelessJoin   = "no-time"
	snapshotLogic  = "snapshot-logic"
	snapshotSchema = "snapshot-schema"
	deletesIgnored = "deletes-ignored"
	fixedSchema    = "fixed-schema"
)

// Finding is one mistake.
type Finding struct {
	Node          *project.Node
	At            jinja.Position
	Rule, Message string
}

// Unchecked is a node whose SQL does not compile or parse.
type Unchecked struct {
	Node *project.Node
	Why  error
}

type linter struct {
	project  *project.Project
	node     *project.Node
	findings []Finding
}

// Check returns the findings in the order of files and lines.
func Check(p *project.Project, reader *lineage.Reader, nodes []*project.Node) (findings []Finding, unchecked []Unchecked) {
	l := &linter{project: p}
	for _, l.node = range nodes {
		if l.node.Kind == project.Snapshot && l.node.Err == nil {
			l.checkSnapshotConfig()
		}
		reading, err := reader.Node(l.node)
		if err != nil {
			unchecked = append(unchecked, Unchecked{l.node, err})
			continue
		}
		for _, s := range reading.Selects {
			l.checkJoins(reading, s)
		}
		if l.node.Kind == project.Snapshot {
			l.checkSnapshotQuery(reading)
		}
	}
	slices.SortStableFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.Rule, b.Rule))
	})
	return slices.Compact(l.findings), unchecked
}

func (l *linter) report(at jinja.Position, rule, format string, args ...any) {
	if at.Column = 0; !l.project.IsWaived(at, rule) {
		l.findings = append(l.findings, Finding{l.node, at, rule, fmt.Sprintf(format, args...)})
	}
}
