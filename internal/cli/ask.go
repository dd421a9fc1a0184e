package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/suggest"
	"asof/internal/track"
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

// findVersions is findHistory that also takes a view, or one of the project's models.
func (k *asker) findVersions(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	place, entry, err := k.findRelation(ctx, session, name)
	var table *history.Table
	switch n := k.node(name); {
	case err != nil:
	case entry.IsView:
		table, err = history.OpenView(ctx, session, place)
	case entry.Name != "" && n != nil && n.Kind != project.Snapshot:
		table, err = history.Open(ctx, session, place)
	default:
		return k.findHistory(ctx, session, name)
	}
	return table, history.Defaults(), err
}

// findRelation takes the name of a project's node, or of a table or a view. The entry is empty if there is none.
func (k *asker) findRelation(ctx context.Context, session engine.Session, name string) (engine.Relation, engine.Entry, error) {
	places := []engine.Relation{engine.ParseRelation(name), {Name: name}}
	if n := k.node(name); n != nil {
		places = []engine.Relation{n.Relation.Place()}
	}
	for _, place := range places {
		if entry, exists, err := query.FindEntry(ctx, session, place); exists || err != nil {
			return place.Beside(entry.Name), entry, err
		}
	}
	return places[0], engine.Entry{}, nil
}

// node finds a model, a seed or a snapshot by its name, or a source's table as source.table.
func (k *asker) node(name string) *project.Node {
	for _, n := range k.nodes() {
		if n.RelationName() != "" && (n.Kind != project.Source && n.Name == name || n.Label() == name) {
			return n
		}
	}
	return nil
}

// nodes loads the project, if there is one, on the first call.
func (k *asker) nodes() []*project.Node {
	if k.project == nil {
		return nil
	}
	k.load.Do(func() {
		if err := k.project.Load(); err != nil {
			k.say("warning: the project does not load, so its snapshots are known only as schema.table: %v", err)
		}
	})
	return k.project.Nodes
}

// findHistory takes the name of one of the project's snapshots, or of a table.
// The settings are for a table that asof has not recorded.
func (k *asker) findHistory(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	var snapshots []string
	for _, n := range k.nodes() {
		if n.Kind != project.Snapshot {
			continue
		}
		if n.Name == name || strings.EqualFold(n.Relation.Place().String(), name) {
			return openSnapshot(ctx, session, n)
		}
		snapshots = append(snapshots, n.Name)
	}
	table, err := findTable(ctx, session, name, snapshots...)
	return table, history.Defaults(), err
}

func openSnapshot(ctx context.Context, session engine.Session, n *project.Node) (*history.Table, history.Settings, error) {
	settings, err := n.HistorySettings()
	if err = cmp.Or(n.Err, err); err != nil {
		return nil, settings, wrongCall{err}
	}
	table, err := history.Open(ctx, session, n.Relation.Place())
	if err == nil && !table.Exists() {
		err = fmt.Errorf("the snapshot %s has not been taken yet; run 'asof snapshot'", n.Name)
	}
	return table, settings, err
}

// findTable takes a table's name, with or without its schema, or the name of the files it came from.
func findTable(ctx context.Context, session engine.Session, name string, alsoKnown ...string) (*history.Table, error) {
	candidates := []engine.Relation{{Name: name}, {Name: track.TableName(name)}}
	if qualified := engine.ParseRelation(name); qualified.Schema != "" {
		candidates = append([]engine.Relation{qualified}, candidates...)
	}
	for _, candidate := range candidates {
		if table, err := history.Open(ctx, session, candidate); err != nil || table.Exists() {
			return table, err
		}
	}
	known, err := history.List(ctx, session, engine.Relation{})
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("there is no history named %q; %s", name, suggest.Hint(name, append(alsoKnown, known...)))
}
