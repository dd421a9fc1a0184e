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
	if h.isForeign {
		s.Settings.Strategy = ""
		_, isSnapshot := h.table.Column(settings.Meta.ValidFrom)
		if usual, found := h.table.Column("is_current"); found && isCurrent == "" && !isSnapshot {
			isCurrent = usual.Name
		}
	}
	if isCurrent != "" {
		s.IsCurrent, err = h.flag(ctx, "--is-current", isCurrent, "status = 'current'")
	}
	return s, err
}
