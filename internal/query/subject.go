package query

import (
	"context"

	"asof/internal/history"
)

// Subject presents the history to the checks of package history. The settings are those of its ledger or its
// snapshot, if it has any. isCurrent names a flag of the current version, and may be empty.
func (h *History) Subject(ctx context.Context, settings history.Settings, isCurrent string) (s history.Subject, err error) {
	if len(h.keys) == 0 {
		return s, ErrNoKey
	}
	s = history.Subject{Table: h.table, Validity: h.validity, Keys: h.keys, Columns: h.columns, Settings: settings, Now: h.now.In(h.zone)}
	if id, found := h.table.Column(h.versionID); found {
		s.ID = id.Name
	}
	s.Settings.Key = h.Key()
	if h.isForeign {
		s.Settings.Strategy, s.Settings.Meta = "", h.meta
		if h.inclusiveEnd != "" {
			s.EndsEarlyBy = "interval '1 " + h.inclusiveEnd + "'"
		}
		_, isSnapshot := h.table.Column(settings.Meta.ValidFrom)
		if usual, found := h.table.Column("is_current"); found && isCurrent == "" && !isSnapshot {
			isCurrent = usual.Name
		}
	}
	if flag, found := h.table.Column(isCurrent); found {
		s.FlagColumn = flag.Name
	}
	if isCurrent != "" {
		s.IsCurrent, err = h.flag(ctx, "--is-current", isCurrent, "status = 'current'")
	}
	return s, err
}
