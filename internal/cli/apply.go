package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/source"
	"asof/internal/track"
)

func (a *app) applyCommand() *cobra.Command {
	var o track.Options
	var server source.Server
	var readHistoryFlags func()
	command := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Record history from a change log: Debezium's JSON, or rows as AWS DMS writes them",
		Long: `Record history from change events, in files, folders or a table. A FILE of - is standard input.
Debezium's JSON needs only --key. Plain rows also need their columns named with --op, --time and --sequence.
Events may be late, out of order or repeated. Flags are remembered with the table, so later runs need none.`,
		Example: "  asof apply accounts.jsonl --key id\n" +
			"  asof apply dms/app/accounts/ --key id --op Op --time commit_time --sequence change_seq\n" +
			"  asof apply --table raw.account_changes --as accounts --key id --op op --time changed_at",
		Args: func(command *cobra.Command, paths []string) error {
			switch {
			case server == source.Server{}:
				return takes(1, anyNumber)(command, paths)
			case len(paths) > 0 || (server.Table == "") == (server.Query == ""):
				return errors.New("give either files, or --table, or --from with --table or --query")
			case (server.URL != "" || server.Query != "") && !postgres.IsURL(server.URL):
				return errors.New("give --from a postgres:// URL")
			}
			return nil
		},
		RunE: func(command *cobra.Command, paths []string) error {
			readHistoryFlags()
			return a.apply(command.Context(), paths, server, o)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&o.Key, "key", nil, "`COLUMN` that tells rows apart (repeatable); needed on the first run")
	flags.StringVar(&o.As, "as", "", "`NAME` of the history (default the events' table, else the files' name)")
	flags.StringVar(&o.Events.Operation, "op", "", "`COLUMN` with each row's operation: I, U, D or T (default Op)")
	flags.StringVar(&o.Events.Time, "time", "", "`COLUMN` with the time of each row's change, in UTC unless it has a zone")
	flags.StringArrayVar(&o.Events.Sequence, "sequence", nil, "`COLUMN` that orders the changes (repeatable; default the time, or Debezium's position)")
	flags.StringArrayVar(&o.Events.Restarts, "sequence-restart", nil, "`TIME` from which the sequence began anew, as after a failover (repeatable), or never")
	flags.StringArrayVar(&o.Events.Encoded, "encoded", nil, "`COLUMN=HOW` for Debezium with no schema: days, milliseconds, microseconds, nanoseconds, base64 or plain")
	flags.StringVar(&server.Table, "table", "", "`NAME` of a table of changes to read in place of files")
	flags.StringVar(&server.URL, "from", "", "postgres:// `URL` of the server that has that table (default the history's database)")
	flags.StringVar(&server.Query, "query", "", "`SQL` to read with --from")
	readHistoryFlags = historyFlags(flags, &o)
	// These have a meaning only for extracts, and are kept for a table that gets both.
	for _, name := range []string{"strategy", "backdate", "bad-keys", "max-deletes", "allow-mass-delete"} {
		flags.Lookup(name).Hidden = true
	}
	readingFlags(flags, &o.Types, &o.Reading)
	flags.BoolVar(&o.DryRun, "dry-run", false, "print the counts and the SQL, and write nothing")
	a.formatFlag(command)
	return command
}

func (a *app) apply(ctx context.Context, paths []string, server source.Server, options track.Options) (err error) {
	if paths, err = expandPatterns(paths); err != nil {
		return err
	}
	began := time.Now()
	changes, err := track.OpenChanges(ctx, paths, server, a.stdin, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, changes.Close()) }()
	runs := a.newRunPrinter(options.DryRun)
	if changes.IsEmpty() {
		a.say("%s has no events", changes.Name)
		return runs.rows.Close()
	}
	how := readWrite
	if options.DryRun {
		how = readAny
	}
	err = a.withSession(ctx, how, func(session engine.Session) error {
		result, err := track.Apply(ctx, session, changes, options)
		if err != nil {
			return err
		}
		return runs.print(track.Extract{Path: changes.Name, Table: changes.History}, result, time.Since(began))
	})
	return errors.Join(err, runs.rows.Close())
}
