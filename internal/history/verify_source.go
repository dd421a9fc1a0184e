package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// comparison fills the template "differences from the source".
type comparison struct {
	*inspection
	// UpdatedAt has no alias unless the strategy trusts that column.
	UpdatedAt value
	Gone      Damage
}

// CompareWith holds the open versions against the source's present rows. It changes nothing.
func (s Subject) CompareWith(ctx context.Context, source Source) (_ []Finding, err error) {
	session := s.Table.session
	if source.Dump != nil {
		if err := session.Begin(ctx, s.Table.Relation); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, session.Rollback()) }()
		if source.Query, _, err = session.Import(ctx, source.Dump, s.Table.Relation, "source"); err != nil {
			return nil, fmt.Errorf("cannot load the source: %w", err)
		}
	}
	if err := s.Table.leaveOutErased(ctx, &source, s.Settings.Key); err != nil {
		return nil, err
	}
	c, err := s.planComparison(ctx, source.Query)
	if err != nil {
		return nil, err
	}
	found := map[Damage]Finding{}
	err = s.gather(ctx, c.inspection, render("differences from the source", c), found)
	return s.describe(found), err
}

func (s Subject) planComparison(ctx context.Context, query string) (*comparison, error) {
	session, settings := s.Table.session, s.Settings
	incoming, err := session.Describe(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("cannot read the source: %w", err)
	}
	c := &comparison{inspection: s.sketch(), Gone: IgnoredDelete}
	if c.Source = query; settings.Deletes != IgnoreDeletes {
		c.Gone = GoneKey
	}
	onBothSides := func(setting, text, alias string) (value, error) {
		theirs, err := ResolveTerm(ctx, session, query, incoming, setting, text)
		if err != nil {
			return value{}, err
		}
		ours, err := ResolveTerm(ctx, session, "select * from "+c.History, s.Table.Columns, setting, text)
		common, ok := engine.Common(ours.Type, theirs.Type)
		if !ok {
			common = engine.TextType()
		}
		read := func(t Term) string { return c.Exact(convert(session, t.SQL, t.Type, common), common) }
		return value{Alias: alias, Incoming: read(theirs), Stored: read(ours)}, err
	}
	for i, key := range s.Keys {
		if c.Keys[i], err = onBothSides("the key", key.Text, c.Keys[i].Alias); err != nil {
			return nil, err
		}
	}
	for i, text := range s.compared(engine.Names(incoming)) {
		check, err := onBothSides("check_cols", text, fmt.Sprint("x", i+1))
		if err != nil {
			return nil, err
		}
		c.Checks = append(c.Checks, check)
	}
	if settings.Strategy == Timestamp {
		updatedAt, err := ResolveTerm(ctx, session, query, incoming, "updated_at", settings.UpdatedAt)
		if err != nil {
			return nil, err
		}
		clock := s.Validity.Clock
		c.UpdatedAt = value{Alias: "updated_at", Incoming: convert(session, updatedAt.SQL, updatedAt.Type, clock), Stored: s.Table.readAs(settings.Meta.UpdatedAt, clock)}
	}
	return c, nil
}

// compared lists the columns and expressions that an open version should have as the source does.
func (s Subject) compared(incoming []string) []string {
	settings, stored := s.Settings, engine.Names(s.Columns)
	texts := slices.Clone(incoming)
	if settings.Strategy == Check && len(settings.Check) > 0 {
		texts = slices.Clone(settings.Check)
	}
	return slices.DeleteFunc(texts, func(text string) bool {
		i := findColumn(incoming, text)
		if i < 0 {
			return false
		}
		names := func(other string) bool { return findColumn(incoming, other) == i }
		isClock := names(settings.UpdatedAt) && (settings.Strategy == Timestamp || settings.IgnoreUpdatedAt || len(settings.Ignore)+len(settings.Columns) > 0)
		return isClock || engine.IndexOfName(stored, incoming[i]) < 0 || slices.ContainsFunc(settings.Ignore, names) || settings.typeOf(incoming[i]) == Type0
	})
}
