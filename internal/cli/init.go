package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/project"
	"asof/internal/scaffold"
	"asof/internal/track"
)

func (a *app) initCommand() *cobra.Command {
	var o track.Options
	var updatedAt, next string
	command := &cobra.Command{
		Use:   "init SOURCE",
		Short: "Start a dbt project from a file, a table or a tracked history",
		Long: `Write a dbt project with one snapshot, here or in --project-dir.
SOURCE is a CSV, JSON or Parquet file, a table in --db, or a history that track began there.`,
		Example: "  asof init accounts.csv --key account_id\n  asof init app.accounts --db shop.duckdb --key id --updated-at updated_at\n" +
			"  asof init app.accounts --db postgres://me@db.example.com/shop\n  asof init accounts",
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if updatedAt != "" {
				o.UpdatedAt = &updatedAt
			}
			if err := a.init(command.Context(), args[0], next, o); err != nil {
				return wrongCall{err}
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&o.Key, "key", nil, "`COLUMN` that tells rows apart (repeatable); a history has its own, and on PostgreSQL so has a table with a primary key")
	flags.StringVar(&updatedAt, "updated-at", "", "`COLUMN` that says when a row changed")
	flags.StringVar(&o.As, "as", "", "`NAME` of the snapshot")
	flags.StringVar(&next, "table", "", "`NAME` of the table from which a history on PostgreSQL goes on, if not the one that track read")
	return command
}

func (a *app) init(ctx context.Context, source, next string, options track.Options) error {
	dir, database := cmp.Or(a.projectFlags.Dir, "."), a.database.file()
	if err := scaffold.CheckFree(dir, project.FileName); err != nil {
		return err
	}
	a.database.path = database // never the database of a project around this folder
	info, err := os.Stat(source)
	isFile := err == nil && !info.IsDir()
	onServer := postgres.IsURL(database)
	switch _, missing := os.Stat(database); {
	case !onServer && serverAt(database) != nil:
		return fmt.Errorf("asof init writes projects for DuckDB and PostgreSQL, and not for %s; begin one with 'dbt init'", serverAt(database).name)
	case onServer && isFile:
		return fmt.Errorf("a dbt project on PostgreSQL cannot read the file %s; load it into a table and name that, or use 'asof track'", source)
	case onServer:
	case next != "":
		return errors.New("--table is for a history on PostgreSQL")
	case isFile:
		a.database.path = duckdb.InMemory
	case missing != nil && !strings.Contains(database, "://"): // an address may hold a password
		return fmt.Errorf("there is no file %s, and no database at %s to hold such a table", source, database)
	}
	if isFile && strings.Contains(database, "://") {
		return errors.New("--db takes the path of a DuckDB file or a postgres:// URL")
	}
	var snapshot *scaffold.Snapshot
	err = a.withSession(ctx, readAny, func(session engine.Session) (err error) {
		switch {
		case onServer:
			snapshot, err = scaffold.Server{URL: database, Session: session}.Plan(ctx, source, next, options)
		case isFile:
			snapshot, err = scaffold.FromFile(ctx, session, source, options)
		default:
			snapshot, err = scaffold.FromDatabase(ctx, session, source, options)
		}
		return err
	})
	if err != nil {
		return err
	}
	written, err := scaffold.Write(dir, database, snapshot)
	if err != nil {
		return err
	}
	for _, path := range written {
		a.print("wrote %s", path)
	}
	if snapshot.Warning != "" {
		a.say("warning: %s", snapshot.Warning)
	}
	if onServer {
		a.say("The password is not in profiles.yml; set PGPASSWORD, or use ~/.pgpass.")
	} else if base := filepath.Base(database); duckdb.Catalog(database) != strings.TrimSuffix(base, filepath.Ext(base)) {
		a.say("warning: dbt cannot open a database whose file is named %s; rename it, and mend profiles.yml", base)
	}
	a.say("In that folder, run 'asof snapshot' or 'dbt snapshot'.")
	if snapshot.File != nil {
		a.say("To read another file, add --vars '{%s: PATH}'.", snapshot.Variable())
	}
	return nil
}
