package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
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
		table, err := findTable(ctx, session, name)
		if err != nil {
			return err
		}
		settings := history.Defaults()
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

// findTable takes a table's name, with or without its schema, or the name of the files it came from.
func findTable(ctx context.Context, session engine.Session, name string) (*history.Table, error) {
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
	return nil, fmt.Errorf("there is no history named %q; %s", name, suggest.Hint(name, known))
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
