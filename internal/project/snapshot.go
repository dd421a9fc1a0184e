package project

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"asof/internal/history"
	"asof/internal/project/document"
	"asof/internal/suggest"
)

// HistorySettings turns a snapshot's config into the settings of its history.
func (n *Node) HistorySettings() (history.Settings, error) {
	config, s := n.Config, history.Defaults()
	s.Key = config.Get("unique_key").Texts()
	s.Strategy = history.Strategy(config.Get("strategy").Text())
	s.UpdatedAt = config.Get("updated_at").Text()
	s.OpenEnd = config.Get("dbt_valid_to_current").Text()
	if config.Get("invalidate_hard_deletes").Bool(false) {
		s.Deletes = history.Invalidate
	}
	s.Deletes = cmp.Or(history.Deletes(config.Get("hard_deletes").Text()), s.Deletes)
	checked := config.Get("check_cols")
	if s.Strategy == history.Check && !slices.Equal(checked.Texts(), []string{"all"}) {
		s.Check = checked.Texts()
	}

	for _, key := range []string{"strategy", "unique_key", "check_cols", "updated_at", "hard_deletes"} {
		for _, item := range config.Get(key).Items() {
			if strings.IndexAny(item.Text(), "‘’“”") == 0 {
				return s, item.Errorf("%s stands in typographic quotes; write ' in their place", item.Text())
			}
		}
	}
	switch {
	case s.Key == nil || s.Strategy == "":
		return s, n.Errorf("the snapshot %s needs the configs unique_key and strategy", n.Name)
	case s.Strategy != history.Check && s.Strategy != history.Timestamp:
		return s, config.Get("strategy").Errorf("asof cannot run the custom snapshot strategy %q; it has check and timestamp%s",
			s.Strategy, suggest.NearestHint(string(s.Strategy), []string{"check", "timestamp"}))
	case s.Strategy == history.Check && len(checked.Items()) == 0:
		return s, config.Get("strategy").Errorf("the check strategy needs check_cols: a list of columns, or 'all'")
	case s.Strategy == history.Check && checked.IsText() && checked.Text() != "all":
		return s, checked.Errorf("check_cols must be a list or 'all'; write ['%s']", checked.Text())
	case s.Strategy == history.Timestamp && s.UpdatedAt == "":
		return s, config.Get("strategy").Errorf("the timestamp strategy needs updated_at")
	case !config.Get("hard_deletes").IsNull() && config.Get("invalidate_hard_deletes").Bool(false):
		return s, config.Get("hard_deletes").Errorf("hard_deletes replaces invalidate_hard_deletes; set only one")
	case n.Materialized() != "snapshot":
		return s, config.Get("materialized").Errorf("a snapshot cannot be materialized as %s", n.Materialized())
	}
	if err := cmp.Or(readMetaColumns(&s.Meta, config.Get("snapshot_meta_column_names")), readOwnSettings(&s, config.Get("meta", "asof"))); err != nil {
		return s, err
	}
	if err := s.Validate(); err != nil {
		return s, n.Errorf("%w", err)
	}
	return s, nil
}

// MetaColumnSets returns the ways in which the project names a history's meta columns, dbt's own among them.
func (p *Project) MetaColumnSets() []history.MetaColumns {
	sets := []history.MetaColumns{history.Defaults().Meta}
	for _, n := range slices.Concat(p.Nodes, p.Disabled) {
		meta := sets[0]
		if n.Kind == Snapshot && readMetaColumns(&meta, n.Config.Get("snapshot_meta_column_names")) == nil && !slices.Contains(sets, meta) {
			sets = append(sets, meta)
		}
	}
	return sets
}

func readMetaColumns(meta *history.MetaColumns, names *document.Value) error {
	text := func(target *string) func(*document.Value) {
		return func(value *document.Value) { *target = value.Text() }
	}
	return readMapping("snapshot_meta_column_names", names, map[string]func(*document.Value){
		"dbt_scd_id": text(&meta.ID), "dbt_updated_at": text(&meta.UpdatedAt), "dbt_valid_from": text(&meta.ValidFrom),
		"dbt_valid_to": text(&meta.ValidTo), "dbt_is_deleted": text(&meta.IsDeleted),
	})
}

func readOwnSettings(s *history.Settings, own *document.Value) error {
	if columns := own.Get("columns"); !columns.IsNull() && !columns.IsMapping() {
		return columns.Errorf("meta.asof.columns must map columns to types, as in {email: type1}")
	}
	for _, name := range []string{"backdate", "indexes"} {
		if value := own.Get(name); !value.IsNull() && !value.IsBool() {
			return value.Errorf("meta.asof.%s must be true or false", name)
		}
	}
	if value := own.Get("undo_runs"); !value.IsNull() {
		runs, err := strconv.ParseInt(value.Text(), 10, 64)
		if err != nil {
			return value.Errorf("meta.asof.undo_runs must be a number of runs")
		}
		s.UndoRuns = &runs
	}
	changesNoRun := func(*document.Value) {}
	return readMapping("meta.asof", own, map[string]func(*document.Value){
		"ignore": func(v *document.Value) { s.Ignore = v.Texts() },
		"columns": func(v *document.Value) {
			s.Columns = map[string]history.ColumnType{}
			for _, column := range v.Fields() {
				s.Columns[column.Key] = history.ColumnType(column.Value.Text())
			}
		},
		"current_table":   func(v *document.Value) { s.CurrentTable = v.Text() },
		"current_columns": func(v *document.Value) { s.CurrentColumns = v.Texts() },
		"max_deletes":     func(v *document.Value) { s.MaxDeletes = v.Text() },
		"max_future":      func(v *document.Value) { s.MaxFuture = v.Text() },
		"bad_keys":        func(v *document.Value) { s.BadKeys = history.BadKeys(v.Text()) },
		"backdate":        func(v *document.Value) { s.Backdate = v.Bool(true) },
		"indexes":         func(v *document.Value) { s.Indexes = new(v.Bool(true)) },
		"expect_every":    func(v *document.Value) { s.ExpectEvery = v.Text() },
		"undo_runs":       changesNoRun,
		"created_at":      changesNoRun,
	})
}

// readMapping refuses a key that it has no reader for, since a misspelt one would change a history in silence.
func readMapping(name string, mapping *document.Value, readers map[string]func(*document.Value)) error {
	if !mapping.IsNull() && !mapping.IsMapping() {
		return mapping.Errorf("%s must be a mapping", name)
	}
	for _, field := range mapping.Fields() {
		read, known := readers[field.Key]
		switch {
		case field.Value.IsNull():
		case known:
			read(field.Value)
		default:
			return field.Value.Errorf("%s has no setting %q; %s", name, field.Key, suggest.Hint(field.Key, slices.Sorted(maps.Keys(readers))))
		}
	}
	return nil
}
