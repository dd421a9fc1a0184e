package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/suggest"
	"asof/internal/track"
)

// asker is what the commands that read one history share.
type asker struct {
	*app
	key []string
}

// question prints its answer to out, and may add a remark for standard error.
type question func(h *query.History, out *report.Rows) (remark string, err error)

func (a *app) newAsker(command *cobra.Command) *asker {
	k := &asker{app: a}
	a.formatFlag(command)
	command.Flags().StringArrayVar(&k.key, "key", nil, "key `COLUMN` of a table that asof has not recorded (repeatable)")
	return k
}

func (k *asker) ask(ctx context.Context, name string, answer question) error {
	return k.withSession(ctx, readExisting, func(session engine.Session) error {
		table, settings, err := k.findHistory(ctx, session, name)
		if err != nil {
			return err
		}
		if table.Last != nil {
			settings = table.Last.Settings
		}
		if k.key != nil {
			settings.Key = k.key
		}
		h, err := query.Open(ctx, session, table, settings)
		if err != nil {
			return err
		}
		out := report.NewRows(k.format, k.stdout)
		remark, err := answer(h, out)
		if errors.Is(err, query.ErrNoKey) || errors.Is(err, query.ErrKeyParts) {
			return wrongCall{err}
		}
		if err != nil {
			return err
		}
		if err = out.Close(); remark != "" {
			k.say("%s", remark)
		}
		return err
	})
}

// findHistory takes the name of one of the project's snapshots, or of a table.
// The settings are for a table that asof has not recorded.
func (k *asker) findHistory(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	var snapshots []string
	if k.project != nil {
		if err := k.project.Load(); err != nil {
			k.say("warning: the project does not load, so its snapshots are known only as schema.table: %v", err)
		}
		for _, n := range k.project.Nodes {
			if n.Kind != project.Snapshot {
				continue
			}
			if n.Name == name || strings.EqualFold(n.Relation.Place().String(), name) {
				return openSnapshot(ctx, session, n)
			}
			snapshots = append(snapshots, n.Name)
		}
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
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		candidates = append([]engine.Relation{{Schema: schema, Name: table}}, candidates...)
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

func parseMoments(texts ...string) ([]history.Moment, error) {
	moments := make([]history.Moment, len(texts))
	for i, text := range texts {
		var err error
		if moments[i], err = history.ParseMoment(text); err != nil {
			return nil, wrongCall{err}
		}
	}
	return moments, nil
}
