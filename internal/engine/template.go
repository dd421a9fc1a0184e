package engine

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"text/template"
)

// Templates returns a function that fills in the named SQL templates of files.
// They are parsed on first use. Blank lines are dropped from the templates, never
// from what is put into them.
//
// The templates are part of the program, so a fault in one panics.
func Templates(files fs.FS, pattern string) func(name string, data any) string {
	parsed := sync.OnceValue(func() *template.Template {
		all := template.New("")
		all.Funcs(template.FuncMap{
			"join": strings.Join,
			// include lets a template's result be the argument of a dialect's function.
			"include": func(name string, data any) string { return fill(all, name, data) },
		})
		blankLines := regexp.MustCompile(`\n\s*\n`)
		paths, _ := fs.Glob(files, pattern)
		for _, path := range paths {
			text, err := fs.ReadFile(files, path)
			if err != nil {
				panic(err)
			}
			wanted := len(all.Templates()) + 1 + strings.Count(string(text), "{{define ")
			if template.Must(all.New(path).Parse(blankLines.ReplaceAllString(string(text), "\n"))); len(all.Templates()) != wanted {
				panic(path + " defines an SQL template whose name is taken")
			}
		}
		return all
	})
	return func(name string, data any) string { return fill(parsed(), name, data) }
}

func fill(all *template.Template, name string, data any) string {
	var text strings.Builder
	if err := all.ExecuteTemplate(&text, name, data); err != nil {
		panic(fmt.Errorf("SQL template: %w", err))
	}
	return strings.TrimSpace(text.String())
}
