package snowflake

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
)

const scratchPrefix = "ASOF_SCRATCH_"

// Scratch tables are temporary ones, which go with their session even after a crash. They stand in a schema all the same.
func (s *session) Scratch(beside engine.Relation, purpose string) (name, createAs string) {
	if beside.Name == "" || s.db.options.ReadOnly && s.seen.Schema != "" {
		beside = s.seen
	}
	name = s.qualified(beside).Beside(scratchPrefix + strings.ToUpper(purpose)).SQL(s)
	return name, "create or replace temporary table " + name + " as"
}

func isScratch(table string) bool { return strings.Contains(table, `."`+scratchPrefix) }

// addScratch comes before the statement that creates one, which is DDL like any other.
func (s *session) addScratch(ctx context.Context, table string) error {
	if !slices.Contains(s.scratch, table) {
		s.scratch = append(s.scratch, table)
	}
	if s.run != nil && s.isOpen {
		return s.run.beginDrafts(ctx)
	}
	return s.commit(ctx)
}

func (s *session) dropScratch(ctx context.Context) {
	for ; len(s.scratch) > 0 && !s.isOpen; s.scratch = s.scratch[1:] {
		_, _ = s.send(ctx, "drop table if exists "+s.scratch[0]) // at worst it stays until the session ends
	}
}
