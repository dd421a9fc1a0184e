package track

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// Options are one call's flags. An empty one leaves the stored setting as it is.
type Options struct {
	As       string
	At       *history.Moment
	AtColumn string

	Key, Check, Ignore []string
	// Columns has the columns named for each type.
	Columns                        map[history.ColumnType][]string
	CurrentColumns                 []string
	UpdatedAt, CurrentTable        *string
	Strategy, Deletes              string
	BadKeys, MaxDeletes, MaxFuture string
	ExpectEvery                    string
	Backdate, Indexes              *bool
	UndoRuns                       *int64
	// Types has entries of the form COLUMN=TYPE.
	Types   []string
	Reading source.Options
	Events  EventOptions

	Partial, Replace, AllowMassDelete, AllowOverwrite, DryRun bool
}

// WrongCall is a fault in the flags that shows only beside the stored settings.
type WrongCall struct{ error }

// validate finds what is wrong whatever is stored.
func (o Options) validate() error {
	if slices.Contains(o.Key, "") {
		return errors.New("--key is empty; name a column")
	}
	if o.At != nil && o.AtColumn != "" {
		return errors.New("give --at or --at-column, not both")
	}
	named := map[string]history.ColumnType{}
	for _, t := range history.ColumnTypes() {
		for _, name := range splitNames(strings.ToLower(strings.Join(o.Columns[t], ",")), nil) {
			if other := named[name]; other != "" && other != t {
				return fmt.Errorf("--%s and --%s both name %s; give it one type", other, t, name)
			}
			named[name] = t
		}
	}
	standIn := history.Defaults()
	standIn.CurrentTable = "current"
	standIn.Key, standIn.Strategy, standIn.UpdatedAt = []string{"key"}, history.Check, "updated_at"
	_, err := o.declaredTypes(nil)
	return errors.Join(err, o.over(standIn, nil).Validate(), o.Reading.Validate())
}

// firstSettings are for a new table. Unlike a dbt source, a file is a whole and punctual copy.
func firstSettings() history.Settings {
	s := history.Defaults()
	s.Strategy, s.Deletes, s.Backdate, s.IgnoreUpdatedAt = history.Check, history.Invalidate, false, true
	return s
}

// over lays the flags over settings. A list flag may name several columns with commas.
func (o Options) over(s history.Settings, columns []string) history.Settings {
	list := func(given, stored []string) []string {
		if given == nil {
			return stored
		}
		var names []string
		for _, item := range given {
			names = append(names, splitNames(item, columns)...)
		}
		return names
	}
	s.Key, s.Check, s.Ignore = list(o.Key, s.Key), list(o.Check, s.Check), list(o.Ignore, s.Ignore)
	if len(s.Check) == 1 && strings.EqualFold(s.Check[0], "all") {
		s.Check = nil
	}
	s.Columns = o.columnTypes(s.Columns, func(given []string) []string { return list(given, nil) })
	if o.CurrentTable != nil {
		if s.CurrentTable = *o.CurrentTable; s.CurrentTable == "" {
			s.CurrentColumns = nil
		}
	}
	s.CurrentColumns = list(o.CurrentColumns, s.CurrentColumns)
	if o.UpdatedAt != nil {
		s.UpdatedAt = spellAs(*o.UpdatedAt, columns)
	}
	if o.Backdate != nil {
		s.Backdate = *o.Backdate
	}
	s.Indexes, s.UndoRuns = cmp.Or(o.Indexes, s.Indexes), cmp.Or(o.UndoRuns, s.UndoRuns)
	s.Strategy = cmp.Or(history.Strategy(o.Strategy), s.Strategy)
	s.Deletes = cmp.Or(history.Deletes(strings.ReplaceAll(o.Deletes, "-", "_")), s.Deletes)
	s.ExpectEvery = cmp.Or(o.ExpectEvery, s.ExpectEvery)
	s.BadKeys = cmp.Or(history.BadKeys(o.BadKeys), s.BadKeys)
	s.MaxDeletes, s.MaxFuture = cmp.Or(o.MaxDeletes, s.MaxDeletes), cmp.Or(o.MaxFuture, s.MaxFuture)
	return s
}

// columnTypes replaces the list of each type that is given. A column that is in no list is Type 2.
func (o Options) columnTypes(stored map[string]history.ColumnType, names func([]string) []string) map[string]history.ColumnType {
	types := map[string]history.ColumnType{}
	for name, t := range stored {
		if o.Columns[t] == nil {
			types[name] = t
		}
	}
	for _, t := range history.ColumnTypes() {
		for _, name := range names(o.Columns[t]) {
			if types[name] = t; t == history.Type2 {
				delete(types, name)
			}
		}
	}
	if len(types) == 0 {
		return nil
	}
	return types
}

// splitNames leaves whole what is a column's name, or an expression with commas of its own.
func splitNames(item string, columns []string) []string {
	if item == "" {
		return nil
	}
	if whole := spellAs(item, columns); slices.Contains(columns, whole) || strings.ContainsAny(item, `('"`) {
		return []string{whole}
	}
	names := strings.Split(item, ",")
	for i, name := range names {
		names[i] = spellAs(strings.TrimSpace(name), columns)
	}
	return names
}

// spellAs returns the column that a name means, or the name if there is none.
func spellAs(name string, columns []string) string {
	for _, same := range []func(a, b string) bool{strings.EqualFold, source.SameName} {
		if i := slices.IndexFunc(columns, func(column string) bool { return same(column, name) }); i >= 0 {
			return columns[i]
		}
	}
	return name
}

func spellAll(names, columns []string) (spelt []string) {
	for _, name := range names {
		spelt = append(spelt, spellAs(name, columns))
	}
	return spelt
}

// memory is what track keeps in the ledger beside the history's settings.
type memory struct {
	source.Options
	// Types has the --type of each column, which may be yet to come.
	Types map[string]string `json:"types,omitempty"`
	// Empty lists the stored columns that have had no value, and so have no type yet.
	Empty []string `json:"empty_columns,omitempty"`
	// AtColumn dates the rows of any later source that has it.
	AtColumn string `json:"at_column,omitempty"`
	// Position is where follow stands in its stream.
	Position json.RawMessage `json:"position,omitempty"`
	// Events is how a change log was read, if one was.
	Events *source.EventOptions `json:"events,omitempty"`
}

// after returns the memory once a source with these columns was read, some of them empty.
func (m memory) after(columns, empty []string) memory {
	others := slices.DeleteFunc(slices.Clone(m.Empty), func(name string) bool { return slices.Contains(columns, name) })
	m.Empty = slices.Sorted(slices.Values(append(others, empty...)))
	return m
}

func recall(last *history.Entry) (m memory, err error) {
	if last != nil {
		err = json.Unmarshal(last.Reading, &m)
	}
	return m, err
}

// declaredTypes lays --type over the remembered types.
func (o Options) declaredTypes(remembered map[string]string) (map[string]string, error) {
	types := map[string]string{}
	maps.Copy(types, remembered)
	for _, entry := range o.Types {
		split := strings.LastIndex(entry, "=")
		if split <= 0 {
			return nil, fmt.Errorf("--type is %q; write COLUMN=TYPE, as in --type zip=text", entry)
		}
		name, typeName := entry[:split], strings.ToLower(strings.ReplaceAll(entry[split+1:], " ", ""))
		if _, ok := parseType(typeName); !ok {
			return nil, fmt.Errorf("--type %s names no type; choose text, integer, decimal, decimal(18,2), float, boolean, date or timestamp", entry)
		}
		types[spellAs(name, slices.Sorted(maps.Keys(types)))] = typeName
	}
	return types, nil
}

func parseType(name string) (engine.Type, bool) {
	switch name {
	case "text", "varchar", "string":
		return engine.TextType(), true
	case "integer", "int", "bigint":
		return engine.BigintType(), true
	case "decimal", "numeric":
		return engine.Type{Kind: engine.Decimal, Size: 18, Scale: 2}, true
	case "float", "double":
		return engine.Type{Kind: engine.Float, Size: 64}, true
	case "boolean", "bool":
		return engine.Type{Kind: engine.Boolean}, true
	case "date":
		return engine.Type{Kind: engine.Date}, true
	case "timestamp", "datetime":
		return engine.TimestampType(), true
	}
	t := engine.Type{Kind: engine.Decimal}
	_, err := fmt.Sscanf(strings.Replace(name, "numeric", "decimal", 1)+"\n", "decimal(%d,%d)\n", &t.Size, &t.Scale)
	return t, err == nil && t.Size > 0 && t.Size <= engine.MaxDigits && t.Scale >= 0 && t.Scale <= t.Size
}

// FirstSettings returns the settings that these options give a new history of these columns.
func (o Options) FirstSettings(columns []string) history.Settings {
	return o.over(firstSettings(), columns)
}
