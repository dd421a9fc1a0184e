package conformance

import (
	"cmp"
	"slices"
	"time"

	"asof/internal/history"
)

// model keeps a history in memory by the rules, one key at a time and with no SQL.
// Its source has the columns a, b, value, noise and updated_at.
type model struct {
	settings history.Settings
	versions map[modelKey][]*version
	lastRun  time.Time
}

type modelKey struct{ a, b string }

type modelRow struct {
	key          modelKey
	value, noise string
	// updatedAt is zero for NULL.
	updatedAt time.Time
}

type version struct {
	row                 modelRow
	from, to, updatedAt time.Time
	marker              bool
}

func (m *model) open(key modelKey) *version {
	if versions := m.versions[key]; len(versions) > 0 && versions[len(versions)-1].to.IsZero() {
		return versions[len(versions)-1]
	}
	return nil
}

// record returns the run's counts, or false if the run must be refused.
func (m *model) record(rows []modelRow, at time.Time) (history.Counts, bool) {
	source, bad := map[modelKey]modelRow{}, map[modelKey]bool{}
	for _, row := range rows {
		earlier, seen := source[row.key]
		tooLate := m.settings.UpdatedAt != "" && row.updatedAt.After(at.AddDate(1, 0, 0))
		if seen && earlier != row || row.key == (modelKey{null, null}) || tooLate {
			bad[row.key] = true
		}
		source[row.key] = row
	}
	var gone []modelKey
	for key := range m.versions {
		_, present := source[key]
		if open := m.open(key); !present && open != nil && !open.marker && m.settings.Deletes != history.IgnoreDeletes {
			gone = append(gone, key)
		}
	}
	if len(bad) > 0 && m.settings.BadKeys == history.RefuseBadKeys || len(source) == len(bad) && len(gone) > 0 {
		return history.Counts{}, false
	}

	counts := history.Counts{Skipped: int64(len(bad)), Deleted: int64(len(gone))}
	for key, row := range source {
		switch open := m.open(key); {
		case bad[key]:
		case open == nil || open.marker:
			counts.New++
			m.begin(row, m.datedBy(row), at, false)
		case m.changed(open, row):
			counts.Changed++
			dated := m.datedBy(row)
			if !m.settings.Backdate && m.settings.Strategy == history.Check && !dated.After(m.lastRun) {
				dated = time.Time{}
			}
			m.begin(row, dated, at, false)
		default:
			counts.Unchanged++
		}
	}
	for _, key := range gone {
		if open := m.open(key); m.settings.Deletes == history.NewRecord {
			m.begin(open.row, time.Time{}, at, true)
		} else {
			open.to = m.start(key, time.Time{}, at)
		}
	}
	m.lastRun = at
	return counts, true
}

func (m *model) datedBy(row modelRow) time.Time {
	if m.settings.UpdatedAt == "" {
		return time.Time{}
	}
	return row.updatedAt
}

func (m *model) changed(open *version, row modelRow) bool {
	s := m.settings
	differs := open.row.value != row.value
	if !slices.Contains(s.Ignore, "noise") && len(s.Check) == 0 {
		differs = differs || open.row.noise != row.noise
	}
	checksUpdatedAt := s.UpdatedAt == "" || len(s.Ignore) == 0 && !s.IgnoreUpdatedAt
	if checksUpdatedAt && len(s.Check) == 0 {
		differs = differs || !open.row.updatedAt.Equal(row.updatedAt)
	}
	if s.Strategy == history.Timestamp {
		return row.updatedAt.After(open.updatedAt) && (len(s.Ignore) == 0 || differs)
	}
	return differs
}

func (m *model) start(key modelKey, dated, at time.Time) time.Time {
	var boundary time.Time
	if versions := m.versions[key]; len(versions) > 0 {
		last := versions[len(versions)-1]
		boundary = cmp.Or(last.to, last.from)
	}
	for _, candidate := range []time.Time{dated, at} {
		if candidate.After(boundary) {
			return candidate
		}
	}
	return boundary.Add(time.Microsecond)
}

func (m *model) begin(row modelRow, dated, at time.Time, marker bool) {
	next := &version{row: row, from: m.start(row.key, dated, at), updatedAt: at, marker: marker}
	if !marker {
		next.updatedAt = cmp.Or(m.datedBy(row), at)
	}
	if open := m.open(row.key); open != nil {
		open.to = next.from
	}
	m.versions[row.key] = append(m.versions[row.key], next)
}
