// Package deps installs a project's packages from local folders and git repositories.
package deps

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/project/document"
)

// Listed returns the entries of a project's package list, not yet rendered.
func Listed(projectDir string) ([]*document.Value, error) {
	for _, name := range []string{"packages.yml", "dependencies.yml"} {
		if entries, err := readList(projectDir, name); err != nil || entries != nil {
			return entries, err
		}
	}
	return nil, nil
}

func readList(dir, name string) ([]*document.Value, error) {
	list, err := document.Read(filepath.Join(dir, name), filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return list.Get("packages").Items(), err
}

// hubRepositories returns where a package of dbt's hub may have its git
// repository. The hub names a package owner/name after the repository's owner
// and the dbt project in it, and repositories follow a few habits.
func hubRepositories(host, hubName string) []string {
	owner, name, _ := strings.Cut(hubName, "/")
	bare := strings.TrimPrefix(name, "dbt_")
	var urls []string
	for _, repository := range []string{"dbt-" + strings.ReplaceAll(bare, "_", "-"), "dbt_" + bare, strings.ReplaceAll(name, "_", "-"), name} {
		if url := strings.TrimSuffix(host, "/") + "/" + owner + "/" + repository + ".git"; !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	return urls
}
