package history

import (
	"slices"
	"strings"

	"asof/internal/engine"
)

// Companion is a table that asof keeps beside a history. Its name is the history's and this ending.
type Companion string

// The companions.
const (
	Ledger   Companion = "__asof_ledger"
	Journal  Companion = "__asof_journal"
	EventLog Companion = "__asof_events"
)

// Companions lists them all.
func Companions() []Companion { return []Companion{Ledger, Journal, EventLog} }

// IsCompanion reports whether a table's name is one that asof keeps for itself.
func IsCompanion(name string) bool {
	return slices.ContainsFunc(Companions(), func(c Companion) bool { return strings.HasSuffix(strings.ToLower(name), string(c)) })
}

// Of returns the companion's name for a history. A long name is cut, and made unique by its hash.
// One in upper case stays so, since it may be an engine's spelling of a name without quotes.
func (c Companion) Of(table string) string {
	if table == strings.ToUpper(table) && table != strings.ToLower(table) {
		return strings.ToUpper(c.after(table))
	}
	return c.after(table)
}

func (c Companion) after(table string) string {
	if len(table)+len(c) <= engine.LongestName {
		return table + string(c)
	}
	ending := "_" + checksum(table) + string(c)
	return strings.ToValidUTF8(table[:engine.LongestName-len(ending)], "") + ending
}

// Companion returns the place of one of the table's companions.
func (t *Table) Companion(c Companion) engine.Relation { return t.Beside(c.Of(t.Name)) }

// Has reports whether a companion existed when the table was opened.
func (t *Table) Has(c Companion) bool { return slices.Contains(t.companions, c) }
