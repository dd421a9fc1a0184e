package lint_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"

	"asof/internal/build"
	"asof/internal/lineage"
	"asof/internal/lint"
	"asof/internal/project"
	"asof/internal/project/profile"
	"asof/internal/sqltree"
)

func TestFindsTheMarkedLinesAndNoOthers(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	archive, err := txtar.ParseFile("testdata/project.txtar")
	must(err)
	files, err := txtar.FS(archive)
	must(err)
	t.Chdir(t.TempDir())
	must(os.CopyFS(".", files))
	p, err := project.Open(project.Options{Dir: ".", Log: func(line string) { t.Error(line) }})
	must(err)
	must(p.Load())
	parser, err := sqltree.Open(t.Context())
	must(err)
	bench := build.NewWorkbench(t.Context(), p, profile.Access{ReadOnly: true})
	defer func() { must(errors.Join(bench.Close(), parser.Close())) }()

	nodes := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *project.Node) bool { return !n.Kind.IsBuilt() })
	findings, unchecked := lint.Check(p, lineage.NewReader(t.Context(), bench, parser), nodes)
	for _, u := range unchecked {
		t.Error(u.Why)
	}
	var got, want []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s:%d %s\n", f.At.File, f.At.Line, f.Rule))
	}
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, rules, _ := strings.Cut(line, " want ")
			for rule := range strings.FieldsSeq(rules) {
				want = append(want, fmt.Sprintf("%s:%d %s\n", file.Name, i+1, rule))
			}
		}
	}
	sorted := func(lines []string) []byte { return []byte(strings.Join(slices.Sorted(slices.Values(lines)), "")) }
	if difference := diff.Diff("want", sorted(want), "got", sorted(got)); difference != nil {
		t.Errorf("%s", difference)
	}
}
