// Package dbt holds asof's dbt package, so that the binary needs no copy of it on disk.
package dbt

import (
	"embed"
	"io/fs"

	"asof/internal/jinja"
)

// Name is what templates call the package.
const Name = "asof"

//go:embed dbt_project.yml macros
var files embed.FS

// Files returns the package as dbt installs it.
func Files() fs.FS { return files }

// Macros parses the package's macros and generic tests.
func Macros(env *jinja.Environment) (all []*jinja.Block, err error) {
	err = fs.WalkDir(files, "macros", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(path)
		if err != nil {
			return err
		}
		blocks, err := env.ParseBlocks("(built in) "+Name+"/"+path, string(text))
		all = append(all, blocks...)
		return err
	})
	return all, err
}
