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
	key modelKey
	// cells are value and noise.
	cells [2]string
	// updatedAt is zero for NULL.
	updatedAt time.Time
}

type version struct {
	row                 modelRow
	from, to, updatedAt time.Time
	marker              bool
	// These stand beside the cells of Type 3 and Type 6.
	previous, current [2]string
	changedAt         [2]time.Time
}

func (m *model) typeOf(cell int) history.ColumnType {
	return cmp.Or(m.settings.Columns[cellNames[cell]], history.Type2)
}

var cellNames = [2]string{"value", "noise"}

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
			m.begin(row, m.datesChange(row), at, false)
		case m.overwrites(open, row):
			counts.Overwritten++
			m.overwrite(row, m.start(key, m.datesChange(row), at), at)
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

// datesChange is for a live key, whose old value the previous run saw.
func (m *model) datesChange(row modelRow) time.Time {
	if dated := m.datedBy(row); m.settings.Backdate || m.settings.Strategy == history.Timestamp || dated.After(m.lastRun) {
		return dated
	}
	return time.Time{}
}

func (m *model) changed(open *version, row modelRow) bool {
	s := m.settings
	differs, selective := false, len(s.Ignore)+len(s.Columns) > 0
	for i, name := range cellNames {
		listed := len(s.Check) == 0 || slices.Contains(s.Check, name)
		if t := m.typeOf(i); t == history.Type6 || t == history.Type2 && listed && !slices.Contains(s.Ignore, name) {
			differs = differs || open.row.cells[i] != row.cells[i]
		}
	}
	checksUpdatedAt := s.UpdatedAt == "" || !selective && !s.IgnoreUpdatedAt
	if checksUpdatedAt && len(s.Check) == 0 {
		differs = differs || !open.row.updatedAt.Equal(row.updatedAt)
	}
	if s.Strategy == history.Timestamp {
		return row.updatedAt.After(open.updatedAt) && (!selective || differs)
	}
	return differs
}

func (m *model) overwrites(open *version, row modelRow) bool {
	differs := false
	for i := range cellNames {
		if t := m.typeOf(i); t == history.Type1 || t == history.Type3 {
			differs = differs || open.row.cells[i] != row.cells[i]
		}
	}
	return differs && (m.settings.Strategy == history.Check || row.updatedAt.After(open.updatedAt))
}

// overwrite brings the versions that a key has so far in step with a row that is dated at when.
func (m *model) overwrite(row modelRow, when, at time.Time) {
	for _, v := range m.versions[row.key] {
		for i, cell := range row.cells {
			switch t := m.typeOf(i); {
			case t == history.Type6:
				v.current[i] = cell
			case t == history.Type1:
				v.row.cells[i] = cell
			case t == history.Type3 && v.row.cells[i] != cell:
				v.previous[i], v.row.cells[i] = v.row.cells[i], cell
				v.changedAt[i] = firstAfter(v.changedAt[i], when, at)
			}
		}
	}
}

func (m *model) start(key modelKey, dated, at time.Time) time.Time {
	var boundary time.Time
	if versions := m.versions[key]; len(versions) > 0 {
		last := versions[len(versions)-1]
		boundary = cmp.Or(last.to, last.from)
	}
	return firstAfter(boundary, dated, at)
}

func firstAfter(boundary time.Time, candidates ...time.Time) time.Time {
	for _, candidate := range candidates {
		if candidate.After(boundary) {
			return candidate
		}
	}
	return boundary.Add(time.Microsecond)
}

func (m *model) begin(row modelRow, dated, at time.Time, marker bool) {
	next := &version{row: row, from: m.start(row.key, dated, at), updatedAt: at, marker: marker, current: row.cells, previous: [2]string{null, null}}
	m.overwrite(row, next.from, at)
	if versions := m.versions[row.key]; len(versions) > 0 {
		last := versions[len(versions)-1]
		next.previous, next.changedAt = last.previous, last.changedAt
		for i, cell := range last.row.cells {
			if m.typeOf(i) == history.Type0 {
				next.row.cells[i] = cell
			} else if m.typeOf(i) == history.Type6 && cell != row.cells[i] {
				next.previous[i] = cell
			}
		}
	}
	if !marker {
		next.updatedAt = cmp.Or(m.datedBy(row), at)
	}
	if open := m.open(row.key); open != nil {
		open.to = next.from
	}
	m.versions[row.key] = append(m.versions[row.key], next)
}
