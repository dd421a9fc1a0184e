package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/report"
	"asof/internal/source"
	"asof/internal/track"
)

func (a *app) trackCommand() *cobra.Command {
	var o track.Options
	var at string
	var readHistoryFlags func()
	var server source.Server
	command := &cobra.Command{
		Use:   "track FILE...",
		Short: "Record the history of a file, of many dated extracts, or of a live table",
		Long: `Record the history of CSV, TSV, Parquet, JSON, JSON Lines or xlsx files, gzipped too.
A FILE of - is standard input. The table is named after the file, less its date.
With --from in place of files, it reads a table or a query on a PostgreSQL server.
Flags are remembered with the table, so later runs need none.`,
		Example: "  asof track accounts-*.csv --key account_id\n  asof track accounts-2026-05.csv\n" +
			"  asof track --from postgres://reader@db.example.com/app --table public.accounts --key id",
		Args: func(command *cobra.Command, paths []string) error {
			switch {
			case len(paths) > 0 && postgres.IsURL(paths[0]):
				return errors.New("to read a live table, give the server with --from and the table with --table; to keep the history there, use --db")
			case server == source.Server{}:
				return takes(1, anyNumber)(command, paths)
			case !postgres.IsURL(server.URL) || len(paths) > 0:
				return errors.New("give either files, or --from with a postgres:// URL")
			}
			return nil
		},
		RunE: func(command *cobra.Command, paths []string) error {
			if command.Flags().Changed("at") {
				moments, err := parseMoments(at)
				if err != nil {
					return err
				}
				o.At = &moments[0]
			}
			readHistoryFlags()
			extracts, err := a.extracts(command.Context(), paths, server, o)
			if err != nil {
				return err
			}
			return a.track(command.Context(), extracts, o)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&o.Key, "key", nil, "`COLUMN` that tells rows apart (repeatable); needed on the first run")
	flags.StringVar(&o.As, "as", "", "`NAME` of the history (default the file's or the table's)")
	flags.StringVar(&at, "at", "", "`TIME` of the extract (default the date in the file's name, else now)")
	flags.StringVar(&o.AtColumn, "at-column", "", "`COLUMN` that dates each row of an archive of many extracts")
	flags.BoolVar(&o.Partial, "partial", false, "the extract has only some keys, so a missing one is not deleted")
	flags.BoolVar(&o.Replace, "replace", false, "correct the extract that is recorded at this time")
	flags.StringVar(&server.URL, "from", "", "postgres:// `URL` of a server to read in place of files")
	flags.StringVar(&server.Table, "table", "", "`NAME` of the table to read with --from")
	flags.StringVar(&server.Query, "query", "", "`SQL` to read with --from")
	readHistoryFlags = historyFlags(flags, &o)
	readingFlags(flags, &o.Types, &o.Reading)
	flags.BoolVar(&o.DryRun, "dry-run", false, "print the counts and the SQL, and write nothing")
	a.formatFlag(command)
	return command
}

func (a *app) extracts(ctx context.Context, paths []string, server source.Server, options track.Options) ([]track.Extract, error) {
	if server.URL == "" {
		paths, err := expandPatterns(paths)
		if err != nil {
			return nil, err
		}
		extracts, err := track.Schedule(paths, options)
		if err != nil {
			return nil, wrongCall{err}
		}
		return extracts, nil
	}
	forEngine, err := a.engineName()
	if err != nil {
		return nil, err
	}
	extract, err := track.FromServer(ctx, server, options, forEngine)
	return []track.Extract{extract}, err
}

func (a *app) track(ctx context.Context, extracts []track.Extract, options track.Options) (err error) {
	for i := range extracts {
		defer func() { err = errors.Join(err, extracts[i].Close()) }()
		if err := extracts[i].ReadPipe(a.stdin); err != nil {
			return err
		}
	}
	how := readWrite
	if options.DryRun {
		how = readAny
	}
	runs := a.newRunPrinter(options.DryRun)
	err = a.withSession(ctx, how, func(session engine.Session) error {
		// A dry run cannot show an extract that comes after one it did not record.
		pending := map[engine.Relation]bool{}
		for i, extract := range extracts {
			if pending[extract.Table] {
				a.say("%s: not compared, because it follows an extract that is not recorded yet", extract.Path)
				continue
			}
			a.progress.Step(filepath.Base(extract.Path), i, len(extracts))
			began := time.Now()
			result, err := track.Record(ctx, session, extract, options)
			if err != nil {
				a.raiseRun(extract.Table.String(), isRefusal(err), err.Error())
				if isDebezium(extract.Path) {
					err = fmt.Errorf("%w\nThe file holds Debezium's change events, which 'asof apply' records", err)
				}
				return withUnread(err, len(extracts)-i-1)
			}
			pending[extract.Table] = options.DryRun && !result.Repeated
			if err := runs.print(extract, result, time.Since(began)); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, runs.rows.Close())
}

func withUnread(err error, later int) error {
	if later == 0 || errors.As(err, new(track.WrongCall)) {
		return err
	}
	return fmt.Errorf("%w\nIt was not recorded, and neither was what follows it (%s)", err, report.Counted(int64(later), "file"))
}

func isDebezium(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !strings.Contains(filepath.Base(path), "json") {
		return false
	}
	log, err := source.OpenChangeLog([]string{path}, nil, source.How{})
	return err == nil && log.Close() == nil && log.IsDebezium()
}
