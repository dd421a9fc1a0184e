// Package examples holds the example projects. The binary carries the one that asof demo writes.
package examples

import (
	"embed"
	"io/fs"
)

// The files are named one by one, so that what a run leaves in the folder stays out of the binary.
//
//go:embed saas/README.md saas/dbt_project.yml saas/packages.yml saas/profiles.yml saas/macros saas/models saas/snapshots
var files embed.FS

// SaaS returns the demo's dbt project, without its data.
func SaaS() (fs.FS, error) { return fs.Sub(files, "saas") }
