package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The headings under which help lists the flags that several commands share, in their order.
const (
	ownSection       = "Flags"
	selectionSection = "Choosing nodes"
	settingsSection  = "How the history is kept, remembered for later runs"
	readingSection   = "How files are read"
	foreignSection   = "For a Type 2 table that other SQL keeps"
	databaseSection  = "The database"
	projectSection   = "In a dbt project"
)

const sectionNote = "section"

// section puts the flags that are added between now and the call of end under a heading.
func section(flags *pflag.FlagSet, heading string) (end func()) {
	flags.SortFlags = false
	earlier := map[string]bool{}
	flags.VisitAll(func(flag *pflag.Flag) { earlier[flag.Name] = true })
	return func() {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !earlier[flag.Name] {
				place(flags, heading, flag.Name)
			}
		})
	}
}

// place moves flags that exist under a heading.
func place(flags *pflag.FlagSet, heading string, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, sectionNote, []string{heading})
	}
}

// flagSection is a heading with its flags, which print themselves.
type flagSection struct {
	heading string
	flags   *pflag.FlagSet
}

// flagSections has the flags that a command declares itself.
func flagSections(command *cobra.Command) (sections []flagSection) {
	for _, heading := range []string{ownSection, selectionSection, settingsSection, readingSection, foreignSection, databaseSection, projectSection} {
		listed := &pflag.FlagSet{}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			isInherited := command.HasParent() && command.Root().PersistentFlags().Lookup(flag.Name) == flag
			if !flag.Hidden && !isInherited && flag.Name != "help" && append(slices.Clone(flag.Annotations[sectionNote]), ownSection)[0] == heading {
				listed.AddFlag(flag)
			}
		})
		if listed.HasFlags() {
			sections = append(sections, flagSection{heading, listed})
		}
	}
	return sections
}

// writeUsage is a command's help, below its description.
func writeUsage(out io.Writer, command *cobra.Command) error {
	var text strings.Builder
	block := func(heading, lines string) {
		if lines != "" {
			fmt.Fprintf(&text, "%s:\n%s\n\n", heading, strings.TrimRight(lines, "\n"))
		}
	}
	block("Usage", "  "+usageLine(command))
	block("Examples", command.Example)
	for _, group := range append(command.Groups(), &cobra.Group{Title: "Other commands"}) {
		var lines strings.Builder
		for _, below := range command.Commands() {
			if below.GroupID == group.ID && below.IsAvailableCommand() {
				fmt.Fprintf(&lines, "  %-11s %s\n", below.Name(), below.Short)
			}
		}
		if !command.HasParent() {
			block(group.Title, lines.String())
		} else {
			block("Commands", lines.String())
		}
	}
	for _, s := range flagSections(command) {
		block(s.heading, s.flags.FlagUsages())
	}
	if command.HasParent() {
		text.WriteString("'asof --help' has the flags that every command takes, such as --db and --target.\n")
	} else {
		text.WriteString("'asof COMMAND --help' has a command's examples and its own flags.\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func usageLine(command *cobra.Command) string {
	if command.HasAvailableSubCommands() {
		return command.CommandPath() + " COMMAND"
	}
	return strings.TrimSuffix(command.UseLine(), " [flags]")
}
