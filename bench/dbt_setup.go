//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// writeProject writes a dbt project whose one snapshot, history, follows the table accounts.
func (r *race) writeProject() (err error) {
	if r.project, err = r.b.folder(r.name()); err != nil {
		return err
	}
	type mapping = map[string]any
	config := mapping{"unique_key": "id", "strategy": r.strategy, "hard_deletes": r.deletes}
	if r.Key == "list" {
		config["unique_key"] = r.KeyNames()
	}
	if r.strategy == "check" {
		config["check_cols"] = r.Checked()
	} else {
		config["updated_at"] = "updated_at"
	}
	if r.own != nil {
		config["meta"] = mapping{"asof": r.own}
	}
	if err := os.Mkdir(filepath.Join(r.project, "snapshots"), 0o700); err != nil {
		return err
	}
	for path, content := range map[string]mapping{
		"dbt_project.yml": {"name": "bench", "profile": "bench"},
		"profiles.yml":    {"bench": mapping{"target": "dev", "outputs": mapping{"dev": r.db.target()}}},
		"snapshots/history.yml": {
			"sources":   []mapping{{"name": "app", "schema": "{{ target.schema }}", "tables": []mapping{{"name": "accounts"}}}},
			"snapshots": []mapping{{"name": "history", "relation": "source('app', 'accounts')", "config": config}},
		},
	} {
		text, err := yaml.Marshal(content)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.project, path), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// fillStore builds and saves the starting database. SQL writes the history, which is far quicker than four runs.
func (r *race) fillStore() error {
	var indexes []string
	if r.Indexed {
		var err error
		if indexes, err = r.indexesOfAsof(); err != nil {
			return err
		}
	}
	if _, err := r.db.exec(r.sql("source before")); err != nil {
		return err
	}
	if r.FirstLoad {
		return r.db.save()
	}
	if _, err := r.db.exec(r.sql("history") + strings.Join(append(indexes, "analyze"), ";\n")); err != nil {
		return err
	}
	if !r.NoLedger {
		if _, err := execute(r.project, r.b.binary, "snapshot", "--allow-overwrite"); err != nil {
			return err
		}
	}
	if r.Changed > 0 {
		if _, err := r.db.exec("drop table accounts;\n" + r.sql("source after")); err != nil {
			return err
		}
	}
	return r.db.save()
}

// indexesOfAsof lets asof begin a history of one key, to learn which indexes it makes.
func (r *race) indexesOfAsof() ([]string, error) {
	oneKey := r.shape
	oneKey.Keys = 1
	if _, err := r.db.exec(oneKey.sql("source before")); err != nil {
		return nil, err
	}
	if _, err := execute(r.project, r.b.binary, "snapshot"); err != nil {
		return nil, err
	}
	indexes, err := r.db.indexes()
	if err == nil {
		_, err = r.db.exec("drop schema public cascade; create schema public")
	}
	return indexes, err
}
