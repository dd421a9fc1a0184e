package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// Kind is what dbt calls a resource type.
type Kind string

// The kinds of node.
const (
	Model         Kind = "model"
	Seed          Kind = "seed"
	Snapshot      Kind = "snapshot"
	Source        Kind = "source"
	Test          Kind = "test"
	UnitTest      Kind = "unit_test"
	Analysis      Kind = "analysis"
	Operation     Kind = "operation"
	Exposure      Kind = "exposure"
	Metric        Kind = "metric"
	SemanticModel Kind = "semantic_model"
	SavedQuery    Kind = "saved_query"
	Function      Kind = "function"
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{Model, Seed, Snapshot, Source, Test, UnitTest, Analysis, Operation, Exposure, Metric, SemanticModel, SavedQuery, Function}
}

// IsBuilt reports whether a run makes a table or a view of such a node.
func (k Kind) IsBuilt() bool { return k == Model || k == Seed || k == Snapshot }

// IsTest reports whether such a node checks others.
func (k Kind) IsTest() bool { return k == Test || k == UnitTest }

// HasSQL reports whether such a node compiles to SQL.
func (k Kind) HasSQL() bool {
	return k == Model || k == Snapshot || k == Test || k == Analysis || k == Operation
}

// section is the key under which YAML files speak of such nodes.
func (k Kind) section() string {
	switch k {
	case Analysis:
		return "analyses"
	case SavedQuery:
		return "saved_queries"
	case Test:
		return "data_tests"
	default:
		return string(k) + "s"
	}
}

// Node is a model, a seed, a snapshot or anything else that a project declares.
type Node struct {
	Kind     Kind
	ID, Name string
	Package  *Package
	// FQN is the package, the folders and the name, by which configs and selectors find the node.
	FQN []string
	// Path is the node's file, from its package's folder.
	Path string
	// At is where messages say that the node is.
	At jinja.Position
	// Code is the node's template, or its Python.
	Code     string
	IsPython bool
	// Version is set for one version of a versioned model.
	Version string
	// Config holds what the project sets, without dbt's defaults.
	Config *document.Value
	// Properties is the node's entry in a YAML file. Its descriptions are not rendered.
	Properties *document.Value
	Relation   api.Relation
	// Generic is set for a test that a YAML file declares.
	Generic *GenericTest

	Parents, Children []*Node
	// Depth is the length of the longest path to the node.
	Depth int
	// Err is why the node cannot run.
	Err error

	inFolder string
	template interface {
		Render(jinja.Context) (string, error)
	}
	// patchFile is the file of Properties, and group the source that a table stands under.
	patchFile *file
	group     *document.Value
	isLatest  bool
	// isPlaced is set once Relation is known for sure, and other nodes may read it.
	isPlaced   bool
	references []reference
	macrosUsed []string
}

func newNode(kind Kind, f *file, name string) *Node {
	folders := strings.Split(f.inFolder, "/")
	return &Node{
		Kind: kind, Name: name, ID: string(kind) + "." + f.pkg.Name + "." + name, Package: f.pkg,
		FQN:  slices.Concat([]string{f.pkg.Name}, folders[:len(folders)-1], []string{name}),
		Path: f.path, inFolder: f.inFolder, At: jinja.Position{File: f.shown(), Line: 1, Column: 1},
	}
}

// Label names the node in messages.
func (n *Node) Label() string {
	switch {
	case n.Kind == Source:
		return n.SourceName() + "." + n.Name
	case n.Version != "":
		return n.Name + ".v" + n.Version
	default:
		return n.Name
	}
}

// SourceName is the name of the source that a table stands under.
func (n *Node) SourceName() string { return n.group.Get("name").Text() }

// Call spells the ref or source that gives the node.
func (n *Node) Call() string {
	switch {
	case n.Kind == Source:
		return fmt.Sprintf("source('%s', '%s')", n.SourceName(), n.Name)
	case n.Version != "":
		return fmt.Sprintf("ref('%s', version='%s')", n.Name, n.Version)
	default:
		return fmt.Sprintf("ref('%s')", n.Name)
	}
}

// RelationName returns the node's table or view as SQL, if it has one.
func (n *Node) RelationName() string {
	if n.Kind != Source && !n.Kind.IsBuilt() || n.IsEphemeral() {
		return ""
	}
	return n.Relation.String()
}

// Materialized returns how the node is built.
func (n *Node) Materialized() string {
	otherwise := string(n.Kind)
	if n.Kind == Model || n.Kind == Analysis || n.Kind == Operation {
		otherwise = "view"
	}
	return cmp.Or(n.Config.Get("materialized").Text(), otherwise)
}

// IsEphemeral reports whether the node exists only inside the queries that use it.
func (n *Node) IsEphemeral() bool { return n.Kind == Model && n.Materialized() == "ephemeral" }

// Tags returns the node's tags, each once.
func (n *Node) Tags() []string {
	tags := []string{}
	for _, tag := range n.Config.Get("tags").Texts() {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// FilePath returns the path by which the node's file can be opened.
func (n *Node) FilePath() string { return n.Package.resolve(n.Path) }

// Errorf returns an error that points at the node.
func (n *Node) Errorf(format string, args ...any) error {
	return document.ErrorAt(n.At, format, args...)
}

// fail keeps the first fault.
func (n *Node) fail(err error) { n.Err = cmp.Or(n.Err, err) }
