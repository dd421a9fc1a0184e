package history

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"asof/internal/engine"
)

const indexPrefix = "asof_index_"

func (r *recorder) settleIndexes(context.Context) error {
	s, last := &r.Settings, r.table.Last
	if s.Indexed = !r.table.Exists() || last != nil && last.Settings.Indexed; s.Indexes != nil {
		s.Indexed = *s.Indexes
	}
	return nil
}

// indexStatements keep asof's own indexes in step with the settings. An index's name
// holds a hash of its definition, so one that was made for another key shows by its name.
func (r *recorder) indexStatements(ctx context.Context) (drop, create []engine.Statement, err error) {
	p := r.plan
	if p.CreateIndex(engine.Index{}) == "" {
		return nil, nil, nil
	}
	var own []string
	if p.Exists {
		if own, err = r.session.Indexes(ctx, r.table.Relation); err != nil {
			return nil, nil, err
		}
		own = slices.DeleteFunc(own, func(name string) bool { return !strings.HasPrefix(name, indexPrefix) })
	}
	wanted := r.Settings.Indexed || r.Settings.Indexes == nil && len(own) > 0
	for _, index := range r.indexes() {
		stem := indexPrefix + checksum(index) + "_"
		at := slices.IndexFunc(own, func(name string) bool { return strings.HasPrefix(name, stem) })
		switch {
		case !wanted:
		case at >= 0:
			own = slices.Delete(own, at, at+1)
		case !index.Unique || !r.before.hasDoubledKeys:
			// The time keeps the name apart from that on a table that was renamed.
			index.Name, index.Table = p.Quote(stem+checksum(p.History, r.now)), p.History
			create = append(create, engine.Statement{Purpose: "index the history", SQL: p.CreateIndex(index)})
		}
	}
	for _, name := range own {
		drop = append(drop, engine.Statement{Purpose: "drop an index that no longer fits", SQL: "drop index " + r.Table.Beside(name).SQL(p)})
	}
	return drop, create, nil
}

// indexes are one for lookups by key and time, and one that refuses a second open version, whoever writes it.
func (r *recorder) indexes() []engine.Index {
	p, meta := r.plan, r.Settings.Meta
	var key, present []string
	for _, part := range p.Keys {
		key, present = append(key, part.Indexed), append(present, part.Indexed+" is not null")
	}
	lookup := engine.Index{Parts: append(slices.Clone(key), r.storedName(meta.ValidFrom))}
	if r.table.entry.IsPartitioned {
		return []engine.Index{lookup} // a unique index cannot reach across partitions
	}
	open := engine.Index{Parts: key, Unique: true, Where: r.isOpen("")}
	if open.NullsAreEqual = len(key) > 1; open.NullsAreEqual {
		open.Where += " and (" + strings.Join(present, " or ") + ")"
	}
	return []engine.Index{open, lookup}
}

func checksum(values ...any) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, values...)))
}
