package cli

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/follow"
	"asof/internal/history"
	"asof/internal/report"
)

func (a *app) followCommand() *cobra.Command {
	var o follow.Options
	var drop bool
	var readHistoryFlags func()
	command := &cobra.Command{
		Use:   "follow --from URL --table NAME",
		Short: "Record every change of a PostgreSQL table, as it is committed",
		Long: `Copy a table, and then record each of its changes from logical replication, dated by commit time.
This creates a replication slot and a publication on the server. The slot keeps WAL while no one
reads it, so remove both with --drop when you stop for good. The history's flags are those of track.`,
		Example: "  asof follow --from postgres://asof@db.example.com/app --table app.accounts\n" +
			"  asof follow --from postgres://asof@db.example.com/app --table app.accounts --once",
		Args: func(command *cobra.Command, args []string) error {
			if !postgres.IsURL(o.URL) {
				return errors.New("give --from with a postgres:// URL")
			}
			return takes(0, 0)(command, args)
		},
		RunE: func(command *cobra.Command, _ []string) error {
			readHistoryFlags()
			work := follow.Run
			if drop {
				work = follow.Drop
			}
			return a.follow(command.Context(), o, work)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.URL, "from", "", "postgres:// `URL` of the server")
	flags.StringArrayVar(&o.Tables, "table", nil, "`NAME` of the table to follow (repeatable)")
	flags.StringArrayVar(&o.History.Key, "key", nil, "`COLUMN` that tells rows apart (repeatable; default the primary key)")
	flags.StringVar(&o.History.As, "as", "", "`NAME` of the history (default the table's)")
	flags.BoolVar(&o.Once, "once", false, "record what is committed by now, and exit")
	flags.DurationVar(&o.Every, "every", follow.DefaultEvery, "`LENGTH` of time for which changes are gathered, such as 500ms or 5m")
	flags.BoolVar(&o.Recopy, "recopy", false, "also take a new copy, for a change that sent no events")
	flags.StringVar(&o.Slot, "slot", "", "`NAME` of the slot and the publication, beginning with asof_ (default made up)")
	flags.BoolVar(&drop, "drop", false, "remove the slot and the publication from the server, and keep the history")
	readHistoryFlags = historyFlags(flags, &o.History)
	flags.StringArrayVar(&o.History.Types, "type", nil, "`COLUMN=TYPE`, where the only type is text (repeatable)")
	place(flags, settingsSection, "type")
	a.formatFlag(command)
	command.MarkFlagsMutuallyExclusive("drop", "once")
	command.MarkFlagsMutuallyExclusive("drop", "recopy")
	return command
}

func (a *app) follow(ctx context.Context, o follow.Options, work func(context.Context, follow.Options) error) (err error) {
	if o.Into, err = a.destination(); err != nil {
		return wrongCall{err}
	}
	printer := &batchPrinter{app: a, rows: report.NewRows(a.format, a.stdout), showsIdle: o.Once}
	o.Say, o.Recorded = a.say, printer.print
	return errors.Join(work(ctx, o), printer.rows.Close())
}

func (a *app) destination() (into follow.Destination, err error) {
	opener := func(how access) follow.Opener {
		return func(ctx context.Context) (engine.Database, error) { return a.openDatabase(ctx, how) }
	}
	into.Read, into.Write = opener(readAny), opener(readWrite)
	if into.Engine, err = a.engineName(); err != nil {
		return into, err
	}
	address := a.database.file()
	switch server, _ := url.Parse(address); {
	case a.usesProject():
		into.Place, err = filepath.Abs(filepath.Join(a.project.Root.Dir, a.project.Target.Name))
		err = errors.Join(err, a.project.Target.CheckLasting(a.project.Root.Dir))
	case address == duckdb.InMemory:
		err = errors.New("a database in memory does not last from one run to the next; give --db a file")
	case server != nil && into.Engine != duckdb.Dialect().Name():
		into.Place = server.Host + server.Path
	default:
		into.Place, err = filepath.Abs(address)
	}
	return into, err
}

// batchPrinter prints a line for each run, or a row in the formats for programs.
type batchPrinter struct {
	*app
	rows      *report.Rows
	showsIdle bool
	turn      sync.Mutex
}

func (p *batchPrinter) print(b follow.Batch) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	at := p.sayNotes(b.Table, b.Result, p.rows)
	took := " (" + report.Elapsed(b.Took) + ")"
	switch {
	case !p.rows.ForPeople():
		return errors.Join(batchRow(b).print(p.rows), p.rows.Flush())
	case b.Kind == history.Extract:
		p.app.print("%s %s: copied, %s%s", b.Table, at, b.Summary(), took)
	case b.Behind > 0:
		p.app.print("%s %s: %s%s, %s behind", b.Table, at, b.Summary(), took, behind(b))
	case p.showsIdle:
		p.app.print("%s %s: up to date", b.Table, at)
	}
	return nil
}

func behind(b follow.Batch) string {
	if b.Behind.Minutes() < 1 {
		return report.Elapsed(b.Behind)
	}
	return report.Span(int64(b.Behind.Seconds()))
}

func batchRow(b follow.Batch) *row {
	r := new(row)
	r.text("table", b.Table.String())
	r.text("kind", string(b.Kind))
	r.text("at", b.At.Format("2006-01-02 15:04:05.999999"))
	r.text("lsn", b.LSN)
	r.number("events", b.Events)
	r.counts(b.Result)
	r.number("milliseconds", b.Took.Milliseconds())
	r.number("behind_milliseconds", b.Behind.Milliseconds())
	return r
}
