package health

import (
	"context"
	"fmt"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// Fewer changes than this say little about their causes.
const leastChanges = 20

// ReadTable adds to Check what only the history itself can tell: its true size, and a column that causes most versions.
func (h *Health) ReadTable(ctx context.Context, session engine.Session, table *history.Table, settings history.Settings) error {
	if !table.Exists() {
		return nil
	}
	subject, err := table.Subject(ctx, settings, h.Now)
	if err != nil {
		return err
	}
	counted := h.Versions
	query := render("size", map[string]any{
		"History": table.SQL(session), "Validity": subject.Validity, "Since": timeAs(session, h.recentSince(), subject.Validity.Clock),
	})
	if err := engine.Scan(ctx, session, query, &h.Versions, &h.OpenVersions, &h.Growth); err != nil {
		return fmt.Errorf("cannot read %s: %w", table.Relation, err)
	}
	if h.Versions < counted {
		h.note(Wrong, "shrunk", "it has %s fewer than its last run left; 'asof verify' tells more", report.Many(counted-h.Versions, "version"))
	}
	if err := h.noteSmallFiles(ctx, session, table); err != nil {
		return err
	}
	causes, changes, err := subject.SoleCauses(ctx)
	for column, count := range causes {
		if changes >= leastChanges && 2*count > changes {
			h.note(Warning, "noisy_column", "the column %s alone causes %d%% of new versions; if its past does not matter, ignore it or make it type1",
				column, 100*count/changes)
		}
	}
	return err
}

func (h *Health) noteSmallFiles(ctx context.Context, session engine.Session, table *history.Table) error {
	compactor, hasFiles := session.(engine.Compactor)
	if !hasFiles {
		return nil
	}
	tables := []engine.Relation{table.Relation}
	for _, companion := range history.Companions() {
		if table.Has(companion) {
			tables = append(tables, table.Companion(companion))
		}
	}
	for _, name := range tables {
		statement, files, err := compactor.Compaction(ctx, name)
		if err != nil {
			return fmt.Errorf("cannot count the files of %s: %w", name, err)
		}
		if statement != "" {
			h.note(Warning, "small_files", "%s has %d files, which slow every run; between runs, merge them with: %s", name, files, statement)
		}
	}
	return nil
}
