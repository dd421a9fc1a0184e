package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func newRoot() *cobra.Command { return newApp(nil, io.Discard, io.Discard).root() }

// commandsOf lists those at any depth, in the order of the help.
func commandsOf(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		commands = append(append(commands, command), commandsOf(command)...)
	}
	return commands
}

// callsIn returns the arguments of each call of asof in a shell script.
func callsIn(t *testing.T, script string) (calls [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) > 0 && call.Args[0].Lit() == "asof" {
			args, err := expand.Fields(nil, call.Args[1:]...)
			if err != nil {
				t.Fatalf("%s: %v", script, err)
			}
			calls = append(calls, args)
		}
	}
	return calls
}

// parse takes a call through all checks that come before its work, and returns the command that would do it.
func parse(args []string) (*cobra.Command, error) {
	root := newRoot()
	for _, command := range commandsOf(root) {
		command.RunE = func(*cobra.Command, []string) error { return nil }
	}
	root.SetArgs(args)
	root.SetOut(io.Discard)
	return root.ExecuteC()
}

func TestEachCommandHasAGroupAndExamplesThatParse(t *testing.T) {
	root := newRoot()
	for _, command := range append(commandsOf(root), root) {
		path := command.CommandPath()
		if command.Parent() == root && command.GroupID == "" {
			t.Errorf("%s is in no group", path)
		}
		calls := callsIn(t, command.Example)
		if len(calls) == 0 {
			t.Errorf("%s has no example", path)
		}
		for _, args := range calls {
			if called, err := parse(args); err != nil || !strings.HasPrefix(called.CommandPath(), path) {
				t.Errorf("the example %q of %s calls %s: %v", args, path, called.CommandPath(), err)
			}
		}
	}
}

func TestAFlagHasOneFormEverywhere(t *testing.T) {
	// dbt gives --output two meanings, and -o to one of them. --drop is a switch where there is only one thing to drop.
	excepted := []string{"--output", "-o", "--drop"}
	type use struct{ form, command string }
	first := map[string]use{}
	for _, command := range commandsOf(newRoot()) {
		for _, s := range flagSections(command) {
			s.flags.VisitAll(func(flag *pflag.Flag) {
				value, _ := pflag.UnquoteUsage(flag)
				if value != strings.ToUpper(value) {
					t.Errorf("--%s of %s does not name its value", flag.Name, command.Name())
				}
				for name, form := range map[string]string{"--" + flag.Name: flag.Shorthand + " " + value, "-" + flag.Shorthand: flag.Name} {
					if earlier, isKnown := first[name]; !isKnown {
						first[name] = use{form, command.Name()}
					} else if earlier.form != form && name != "-" && !slices.Contains(excepted, name) {
						t.Errorf("%s is %q for %s, and %q for %s", name, earlier.form, earlier.command, form, command.Name())
					}
				}
			})
		}
	}
}
