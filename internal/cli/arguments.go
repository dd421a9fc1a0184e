package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/history"
	"asof/internal/report"
)

// anyNumber is the most arguments of a command that has no limit.
const anyNumber = -1

// takes checks the number of arguments, and shows a right call if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		example, _, _ := strings.Cut(command.Example, "\n")
		switch {
		case len(args) < least:
			return fmt.Errorf("%s is missing. Write 'asof %s', as in:\n%s", argumentName(command.Use, len(args)), command.Use, example)
		case most != anyNumber && len(args) > most:
			return fmt.Errorf("got %s, and %q is one too many. Write 'asof %s', as in:\n%s",
				report.Counted(int64(len(args)), "argument"), args[most], command.Use, example)
		}
		return nil
	}
}

// argumentName reads a usage such as "join FACTS HISTORY...". It is empty past the last argument.
func argumentName(usage string, position int) string {
	usage, _, _ = strings.Cut(strings.NewReplacer("[", "", "]", "").Replace(usage), " -")
	names := strings.Fields(usage)[1:]
	if last := len(names) - 1; position > last && (last < 0 || !strings.HasSuffix(names[last], "...")) {
		return ""
	}
	return strings.TrimSuffix(names[min(position, len(names)-1)], "...")
}

// timesAround parses all arguments but the table's. If that one is a time and another is not, it shows the right order.
func timesAround(command *cobra.Command, args []string, table int) ([]history.Moment, error) {
	isTable := func(text string) bool {
		_, err := history.ParseMoment(text)
		return err != nil
	}
	moments, err := parseMoments(slices.Delete(slices.Clone(args), table, table+1)...)
	if err != nil && !isTable(args[table]) {
		found := slices.IndexFunc(args, isTable)
		mended := slices.Insert(slices.Delete(slices.Clone(args), found, found+1), table, args[found])
		for i, arg := range mended {
			if strings.Contains(arg, " ") {
				mended[i] = `"` + arg + `"`
			}
		}
		return nil, wrongCallf("the order is 'asof %s', so write: asof %s %s", command.Use, command.Name(), strings.Join(mended, " "))
	}
	return moments, err
}

func parseMoments(texts ...string) ([]history.Moment, error) {
	moments := make([]history.Moment, len(texts))
	for i, text := range texts {
		var err error
		if moments[i], err = history.ParseMoment(text); err != nil {
			return nil, wrongCall{err}
		}
	}
	return moments, nil
}

// explainUnknownCommand is for the words that people bring from dbt and other tools, which no spelling leads from.
func explainUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if slices.Contains(words("docs parse clean clone show retry run-operation"), args[0]) {
		return fmt.Errorf("%q is a command of dbt that asof does not have. Run it with dbt, which works on the same project and tables", args[0])
	}
	meant := map[string]string{"version": "--version", "history": "log", "tables": "status"}[args[0]]
	root.SuggestionsMinimumDistance = 2
	if meant = cmp.Or(meant, strings.Join(root.SuggestionsFor(args[0]), "' or 'asof ")); meant != "" {
		return fmt.Errorf("unknown command %q; did you mean 'asof %s'?", args[0], meant)
	}
	return fmt.Errorf("unknown command %q", args[0])
}
