package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/history"
)

// Layout says how to read a Type 2 table that something other than asof keeps. Each field may be empty.
type Layout struct {
	ValidFrom, ValidTo, IsDeleted, VersionID string
	// OpenEnd is the time from which an end means none.
	OpenEnd string
	// InclusiveEnd is the unit of time by which a version outlasts its stored end.
	InclusiveEnd string
}

// Fits reports whether the layout names validity columns, and the table has them.
func (l Layout) Fits(table *history.Table) bool {
	_, found := table.Column(cmp.Or(l.ValidFrom, l.ValidTo))
	return found
}

// OpenForeign is Open for a table with no ledger and no snapshot's config.
func OpenForeign(ctx context.Context, session engine.Session, table *history.Table, key []string, layout Layout) (*History, error) {
	settings := history.Defaults()
	meta := settings.Meta
	orUsual := func(given *string, usual ...string) {
		for _, name := range usual {
			if column, found := table.Column(name); found && *given == "" {
				*given = column.Name
			}
		}
	}
	orUsual(&layout.ValidFrom, meta.ValidFrom, validFrom)
	orUsual(&layout.ValidTo, meta.ValidTo, "valid_to")
	orUsual(&layout.IsDeleted, meta.IsDeleted)
	orUsual(&layout.VersionID, meta.ID, surrogateKey)
	if err := layout.check(ctx, scope{session, table.String(), table.SQL(session), table.Columns}); err != nil {
		return nil, err
	}
	settings.Key = key
	settings.Meta = history.MetaColumns{
		ID: cmp.Or(layout.VersionID, layout.ValidFrom), UpdatedAt: layout.ValidFrom, ValidFrom: layout.ValidFrom, ValidTo: layout.ValidTo,
	}
	if err := useDimensionZone(ctx, session, table); err != nil {
		return nil, err
	}
	h, err := Open(ctx, session, table, settings)
	if err != nil {
		return nil, err
	}
	h.isForeign, h.meta, h.inclusiveEnd = true, settings.Meta, layout.InclusiveEnd
	if layout.VersionID == "" {
		h.versionID = ""
	}
	bookkeeping := slices.Concat(meta.Names(), []string{layout.IsDeleted}, dimensionColumns())
	h.columns = slices.DeleteFunc(h.columns, func(c engine.Column) bool { return engine.HasName(bookkeeping, c.Name) })
	return h, h.readValidity(ctx, layout)
}

// useDimensionZone reads a dimension that asof made on the clock of its history.
func useDimensionZone(ctx context.Context, session engine.Session, table *history.Table) error {
	comment, err := session.Comment(ctx, table.Relation)
	if zone, found := strings.CutPrefix(comment, madeByAsof+inZone); found {
		_, _, err = table.UseZone(ctx, zone)
	}
	return err
}

func (l Layout) check(ctx context.Context, table scope) error {
	if l.ValidFrom == "" || l.ValidTo == "" {
		times := slices.DeleteFunc(slices.Clone(table.columns), func(c engine.Column) bool { return !c.Type.IsTime() })
		hint := ""
		if len(times) > 1 {
			hint = "; its times are " + strings.Join(engine.Names(times), ", ")
		}
		return fmt.Errorf("%s is not a snapshot table; if it holds versions, name their start and end with --valid-from and --valid-to%s", table.name, hint)
	}
	for _, flag := range [][2]string{{"--valid-from", l.ValidFrom}, {"--valid-to", l.ValidTo}, {"--version-id", l.VersionID}} {
		if flag[1] == "" {
			continue
		}
		switch term, err := table.term(ctx, flag[0], flag[1]); {
		case err != nil:
			return err
		case !table.has(flag[1]):
			return wrongCallf("%s takes the bare name of a column of %s, not %q", flag[0], table.name, flag[1])
		case flag[0] != "--version-id" && !term.Type.IsTime() && term.Type.Kind != engine.Text:
			return wrongCallf("%s names %q, which holds %s and not times; read the table through a view that converts it", flag[0], flag[1], term.Type.Name)
		}
	}
	if strings.EqualFold(l.ValidFrom, l.ValidTo) {
		return wrongCallf("--valid-from and --valid-to both name %q", l.ValidFrom)
	}
	if !slices.Contains([]string{"", "day", "second", "millisecond", "microsecond"}, l.InclusiveEnd) {
		return wrongCallf("--inclusive-end is %q; choose day, second, millisecond or microsecond", l.InclusiveEnd)
	}
	return nil
}

// readValidity takes the rules for open ends and delete markers from the dbt package.
func (h *History) readValidity(ctx context.Context, layout Layout) (err error) {
	v := &h.validity
	ends := dbt.Arguments{"stop": v.To}
	if layout.OpenEnd != "" {
		far, err := history.ParseMoment(layout.OpenEnd)
		if err != nil {
			return wrongCallf("--open-end: %w", err)
		}
		ends["far"] = timestamp(h.session, h.Resolve(far))
	}
	if v.To, err = h.macro("far_end_as_null", ends); err != nil {
		return err
	}
	if count, isFraction := map[string]string{"millisecond": "1000", "microsecond": "1"}[layout.InclusiveEnd]; isFraction {
		v.To = h.session.AddMicroseconds(v.To, v.Clock, count)
	} else if layout.InclusiveEnd != "" {
		v.To += " + interval '1' " + layout.InclusiveEnd
	}
	v.From, v.To = "coalesce("+v.From+", timestamp '0001-01-01')", "("+v.To+")"
	v.IsOpen = v.To + " is null"
	if layout.IsDeleted == "" {
		return nil
	}
	v.IsMarker, err = h.flag(ctx, "--is-deleted", layout.IsDeleted, "deleted_at is not null")
	return err
}

// flag reads a column of any type that says yes or no, or a condition such as the example.
func (h *History) flag(ctx context.Context, name, text, example string) (string, error) {
	term, err := h.scope().term(ctx, name, text)
	if err != nil {
		return "", err
	}
	if term.Type.IsTime() || term.Column < 0 && term.Type.Kind != engine.Boolean {
		return "", wrongCallf("%s takes a flag, or a condition such as %q; %q is %s", name, example, term.Text, term.Type.Name)
	}
	return h.macro("is_marker", dbt.Arguments{"is_deleted": term.SQL})
}
