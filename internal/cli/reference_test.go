package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/commands.md anew")

const referencePath = "../../docs/commands.md"

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	want := reference(newRoot())
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Errorf("docs/commands.md differs from the help (%v); run: go test ./internal/cli -run Reference -update", err)
	}
}

// reference is the help as one page. Cobra's own generator writes a page for each command, and repeats every shared flag on each.
func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated: go test ./internal/cli -run Reference -update -->\n\nThis page has what `asof COMMAND --help` prints.\n\n| group | commands |\n|---|---|\n")
	for _, group := range root.Groups() {
		var links []string
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				name := nameOf(append(command.Commands(), command)[0])
				links = append(links, fmt.Sprintf("[%s](#%s)", name, anchor(name)))
			}
		}
		fmt.Fprintf(&page, "| %s | %s |\n", group.Title, strings.Join(links, ", "))
	}
	shared := sharedFlags{rows: map[string][]string{}}
	for _, command := range commandsOf(root) {
		if !command.HasSubCommands() {
			describe(&page, command, &shared)
		}
	}
	page.WriteString("\n## Shared flags\n")
	for _, heading := range shared.headings {
		fmt.Fprintf(&page, "\n### %s\n%s", heading, flagTable(shared.rows[heading]))
	}
	page.WriteString("\n## Flags of every command\n")
	for _, s := range flagSections(root) {
		fmt.Fprintf(&page, "\n### %s\n%s", s.heading, flagTable(flagRows(s.flags)))
	}
	return page.String()
}

// sharedFlags keeps each section as the first command that has it words it.
type sharedFlags struct {
	headings []string
	rows     map[string][]string
}

func describe(page *strings.Builder, command *cobra.Command, shared *sharedFlags) {
	fmt.Fprintf(page, "\n## %s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n", nameOf(command), usageLine(command),
		escaped(cmp.Or(command.Long, command.Short+".")), strings.ReplaceAll(command.Example[2:], "\n  ", "\n"))
	var own, links []string
	for _, s := range flagSections(command) {
		rows := flagRows(s.flags)
		if s.heading == ownSection {
			own = append(own, rows...)
			continue
		}
		if shared.rows[s.heading] == nil {
			shared.headings, shared.rows[s.heading] = append(shared.headings, s.heading), rows
		}
		common := shared.rows[s.heading]
		own = append(own, without(rows, common)...)
		link := fmt.Sprintf("[%s](#%s)", strings.ToLower(s.heading[:1])+s.heading[1:], anchor(s.heading))
		for i, row := range without(common, rows) {
			if link += ", "; i == 0 {
				link += "except "
			}
			link += strings.Split(row, " | ")[0]
		}
		links = append(links, link)
	}
	page.WriteString(flagTable(own))
	if links != nil {
		fmt.Fprintf(page, "\nShared flags: %s.\n", strings.Join(links, "; "))
	}
}

func without(rows, others []string) []string {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(others, row) })
}

func flagRows(flags *pflag.FlagSet) (rows []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.NoOptDefVal != "" && value != "" {
			name = "--" + flag.Name + "[=" + value + "]"
		}
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		rows = append(rows, "`"+name+"` | "+escaped(usage))
	})
	return rows
}

func flagTable(rows []string) string {
	if rows == nil {
		return ""
	}
	return "\n| flag | meaning |\n|---|---|\n| " + strings.Join(rows, " |\n| ") + " |\n"
}

func nameOf(command *cobra.Command) string { return strings.TrimPrefix(command.CommandPath(), "asof ") }

func escaped(text string) string {
	return strings.NewReplacer("*", `\*`, "|", `\|`, "~", `\~`).Replace(text)
}

func anchor(heading string) string {
	return regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(heading), " ", "-"), "")
}
