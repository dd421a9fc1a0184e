package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/api"
	"asof/internal/report"
)

func (a *app) lsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List a dbt project's nodes",
		Example: "  asof ls --select +orders\n  asof ls --resource-type snapshot --output name",
	}
	selection := newSelectionFlags(command)
	output := command.Flags().String("output", "selector", "`FORM` of each line: selector, name, path or json")
	var keys []string
	command.Flags().Var(manyWords{selection, command.Flags(), &keys}, "output-keys", "`KEYS` of each JSON object")
	command.Flags().String("target-path", "", "") // dbt writes a manifest there
	command.Flags().Lookup("target-path").Hidden = true
	a.formatFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !slices.Contains([]string{"selector", "name", "path", "json"}, *output) {
			return wrongCallf("--output is %q; choose selector, name, path or json", *output)
		}
		p, err := a.loadProject()
		if err != nil {
			return err
		}
		nodes, err := selection.nodes(p, a.projectFlags.indirectSelection, func(n *project.Node) bool {
			if command.Flags().Changed("models") {
				return n.Kind == project.Model
			}
			return n.Kind != project.Operation && (n.Kind != project.Analysis || slices.Contains(selection.kinds, "all") || slices.Contains(selection.kinds, "analysis"))
		})
		if err != nil {
			return err
		}
		slices.SortFunc(nodes, func(a, b *project.Node) int { return strings.Compare(a.ID, b.ID) })
		for _, n := range nodes {
			if n.Err != nil {
				a.warnOfBroken(n)
			}
		}
		if command.Flags().Changed("format") {
			return a.listAsRows(nodes)
		}
		for _, n := range nodes {
			line, err := listed(p, n, *output, words(keys...))
			if err != nil {
				return err
			}
			a.print("%s", line)
		}
		return nil
	}
	return command
}

// listed spells a node as dbt ls does.
func listed(p *project.Project, n *project.Node, output string, keys []string) (string, error) {
	switch {
	case output == "path":
		return n.Path, nil
	case output == "name":
		return n.Label(), nil
	case output == "json":
		if len(keys) == 0 {
			keys = words("name resource_type package_name original_file_path unique_id alias source_name config tags depends_on")
		}
		described, kept := p.Describe(n), api.Dict()
		for _, pair := range described.Items() {
			if key := jinja.Str(pair[0]); slices.Contains(keys, key) {
				api.Set(kept, key, pair[1])
			}
		}
		return jinja.JSON(kept, false)
	case n.Kind.IsBuilt() || n.Kind.HasSQL():
		return strings.Join(n.FQN, "."), nil
	default:
		return string(n.Kind) + ":" + n.Package.Name + "." + n.Label(), nil
	}
}

func (a *app) listAsRows(nodes []*project.Node) error {
	rows := report.NewRows(a.format, a.stdout)
	var err error
	for i := 0; i < len(nodes) && err == nil; i++ {
		n, r := nodes[i], new(row)
		r.text("node", n.ID)
		r.text("type", string(n.Kind))
		r.text("name", n.Label())
		r.text("relation", a.redact(n.RelationName()))
		r.text("file", n.At.File)
		err = r.print(rows)
	}
	return errors.Join(err, rows.Close())
}
