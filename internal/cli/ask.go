package cli

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/query"
	"asof/internal/report"
)

// asker is what the commands that read histories share.
type asker struct {
	*app
	key    []string
	layout query.Layout
	load   sync.Once
}

// question prints its answer to out, and may add a remark for standard error.
type question func(h *query.History, out *report.Sections) (remark string, err error)

// newAsker adds its flags, which the help lists after those that the command has by now.
func (a *app) newAsker(command *cobra.Command) *asker {
	k, flags := &asker{app: a}, command.Flags()
	a.formatFlag(command)
	defer section(flags, foreignSection)()
	flags.StringArrayVar(&k.key, "key", nil, "`COLUMN` that tells rows apart (repeatable)")
	flags.StringVar(&k.layout.ValidFrom, "valid-from", "", "`COLUMN` with a version's start (default valid_from)")
	flags.StringVar(&k.layout.ValidTo, "valid-to", "", "`COLUMN` with a version's end (default valid_to)")
	flags.StringVar(&k.layout.OpenEnd, "open-end", "", "an end at or after this `TIME` means none, as NULL does (default 2099-12-31)")
	flags.StringVar(&k.layout.InclusiveEnd, "inclusive-end", "", "a version holds through the `UNIT` of its end: day, second, millisecond or microsecond")
	flags.StringVar(&k.layout.IsDeleted, "is-deleted", "", "`COLUMN` or condition that marks a row as a delete")
	flags.StringVar(&k.layout.VersionID, "version-id", "", "`COLUMN` with a version's surrogate key")
	return k
}

func (k *asker) ask(ctx context.Context, name string, answer question) error {
	return k.withHistories(ctx, readExisting, []string{name}, func(_ engine.Session, histories []*query.History) error {
		out := report.NewSections(k.format, k.stdout)
		remark, err := answer(histories[0], out)
		if err != nil {
			return err
		}
		if err = out.Close(); remark != "" {
			k.say("%s", remark)
		}
		return err
	})
}

func (k *asker) withHistories(ctx context.Context, how access, names []string, use func(engine.Session, []*query.History) error) error {
	return k.withSession(ctx, how, func(session engine.Session) (err error) {
		histories := make([]*query.History, len(names))
		own, err := session.Zone(ctx)
		if err != nil {
			return err
		}
		for i := len(names) - 1; i >= 0; i-- { // the session is left in the zone of the first
			if i+1 < len(names) { // a table with no zone of its own must not take its neighbour's
				if err := session.SetZone(ctx, own); err != nil {
					return err
				}
			}
			if histories[i], err = k.open(ctx, session, names[i], len(names) == 1); err != nil {
				return err
			}
		}
		return use(session, histories)
	})
}

// open reads a history by its ledger or its snapshot's config, and any other table by the flags.
// Among several, the flags hold for those that have the columns which they name.
func (k *asker) open(ctx context.Context, session engine.Session, name string, isAlone bool) (*query.History, error) {
	table, settings, err := k.findVersions(ctx, session, name)
	if err != nil {
		return nil, err
	}
	if table.Last != nil {
		settings = table.Last.Settings
	}
	isKnown := settings.Key != nil
	if k.key != nil && (isAlone || !isKnown) {
		settings.Key = k.key
	}
	switch {
	case isAlone && k.layout != query.Layout{}, k.layout.Fits(table):
		return query.OpenForeign(ctx, session, table, settings.Key, k.layout)
	case isKnown:
		return query.Open(ctx, session, table, settings)
	case k.layout.ValidFrom == "" && k.layout.ValidTo == "":
		return query.OpenForeign(ctx, session, table, settings.Key, k.layout)
	default:
		return query.OpenForeign(ctx, session, table, settings.Key, query.Layout{})
	}
}
