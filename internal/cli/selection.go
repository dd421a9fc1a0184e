package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asof/internal/project"
	"asof/internal/project/selection"
)

// selectionFlags pick a project's nodes.
type selectionFlags struct {
	request         selection.Request
	kinds, notKinds []string
	// opened are the uses of the flags that take many words, in order.
	opened []openFlag
}

// openFlag takes the words of the command line from one on, as in --select a b.
type openFlag struct {
	words *[]string
	from  int
}

// manyWords is the value of such a flag.
type manyWords struct {
	owner *selectionFlags
	flags *pflag.FlagSet
	words *[]string
}

func (manyWords) String() string { return "" }
func (manyWords) Type() string   { return "words" }

func (m manyWords) Set(text string) error {
	*m.words = append(*m.words, text)
	m.owner.opened = append(m.owner.opened, openFlag{m.words, m.flags.NArg()})
	return nil
}

func newSelectionFlags(command *cobra.Command) *selectionFlags {
	s, flags := new(selectionFlags), command.Flags()
	flags.SetNormalizeFunc(dbtSpellings)
	defer section(flags, selectionSection)()
	flags.VarP(manyWords{s, flags, &s.request.Select}, "select", "s", "`NODES` to work on, such as +orders tag:daily")
	flags.Var(manyWords{s, flags, &s.request.Exclude}, "exclude", "`NODES` to leave out")
	flags.StringVar(&s.request.Selector, "selector", "", "`NAME` of an entry in selectors.yml")
	flags.Var(manyWords{s, flags, &s.kinds}, "resource-type", "keep only nodes of these `TYPES`")
	flags.Var(manyWords{s, flags, &s.notKinds}, "exclude-resource-type", "leave out nodes of these `TYPES`")
	flags.VarP(manyWords{s, flags, &s.request.Select}, "models", "m", "")
	flags.Lookup("models").Hidden = true
	command.Args = func(_ *cobra.Command, args []string) error {
		for _, flag := range slices.Backward(s.opened) {
			*flag.words, args = append(*flag.words, args[flag.from:]...), args[:flag.from]
		}
		if len(args) > 0 {
			return fmt.Errorf("%q is not a flag; did you mean --select %[1]s?", args[0])
		}
		return nil
	}
	return s
}

func isEveryKind(kind string) bool { return kind == "all" || kind == "default" }

// nodes returns the selected nodes that a command works on.
func (s *selectionFlags) nodes(p *project.Project, indirect string, worksOn func(*project.Node) bool) ([]*project.Node, error) {
	s.request.Indirect, s.kinds, s.notKinds = indirect, words(s.kinds...), words(s.notKinds...)
	for _, kind := range slices.Concat(s.kinds, s.notKinds) {
		if !isEveryKind(kind) && !slices.Contains(project.Kinds(), project.Kind(kind)) {
			return nil, wrongCallf("%q is not a resource type; there are %v", kind, project.Kinds())
		}
	}
	nodes, err := selection.Apply(p, s.request)
	if err != nil {
		return nil, wrongCall{err}
	}
	return slices.DeleteFunc(nodes, func(n *project.Node) bool {
		isWanted := len(s.kinds) == 0 || slices.ContainsFunc(s.kinds, isEveryKind) || slices.Contains(s.kinds, string(n.Kind))
		return !worksOn(n) || !isWanted || slices.Contains(s.notKinds, string(n.Kind))
	}), nil
}
