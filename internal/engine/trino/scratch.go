package trino

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"asof/internal/engine"
)

// scratchName has the hash of the table whose lease covers it, a session's token, and a purpose.
var scratchName = regexp.MustCompile(`^asof_([0-9a-f]{8})_([0-9a-z]{7}[a-z2-7]{8})_(\w+)$`)

// A scratch table that no lease covers has this hash, and is dropped by any run once it is this old.
const (
	unleased  = "00000000"
	forgotten = 24 * time.Hour
)

// newToken begins with the time.
func newToken() string {
	return fmt.Sprintf("%07s", strconv.FormatInt(time.Now().Unix(), 36)) + strings.ToLower(rand.Text()[:8])
}

func ageOf(token string) time.Duration {
	made, _ := strconv.ParseInt(token[:7], 36, 64) // scratchName has matched it
	return time.Since(time.Unix(made, 0))
}

func hashOf(table engine.Relation) string {
	return fmt.Sprintf("%08x", max(crc32.ChecksumIEEE([]byte(strings.ToLower(table.Name))), 1))
}

func (s *session) scratchTable(beside engine.Relation, purpose string) engine.Relation {
	hash := unleased
	if s.run != nil {
		hash, beside = hashOf(s.run.table), s.run.table
	}
	return s.qualified(beside).Beside("asof_" + hash + "_" + s.token + "_" + purpose)
}

func (s *session) Scratch(beside engine.Relation, purpose string) (name, createAs string) {
	name = s.scratchTable(beside, purpose).SQL(s)
	return name, "create or replace table " + name + " as"
}

func (s *session) isScratch(table string) bool { return strings.Contains(table, "_"+s.token+"_") }

// trackScratch is called before a statement runs, since one that is interrupted may yet take effect.
func (s *session) trackScratch(statement string) {
	if verb, table := engine.Target(statement); verb == "create" && s.isScratch(table) && !slices.Contains(s.scratch, table) {
		s.scratch = append(s.scratch, table)
	}
}

func (s *session) untrackScratch(statement string) {
	if verb, table := engine.Target(statement); verb == "drop" {
		s.scratch = slices.DeleteFunc(s.scratch, func(other string) bool { return other == table })
	}
}

// dropScratch takes those whose names have a prefix. What it cannot drop, a later run sweeps up.
func (s *session) dropScratch(ctx context.Context, prefix string) {
	for _, table := range slices.Clone(s.scratch) {
		if strings.Contains(table, `."`+prefix) {
			_ = s.drop(ctx, table)
		}
	}
}

func (s *session) drop(ctx context.Context, table string) error {
	_, err := s.exec(ctx, "drop table if exists "+table)
	return err
}

// sweep drops what other sessions left of their work on the table, whose lease this one holds.
func (s *session) sweep(ctx context.Context, table engine.Relation, entries []engine.Entry) {
	for _, entry := range entries {
		parts := scratchName.FindStringSubmatch(entry.Name)
		if parts == nil || parts[2] == s.token || parts[3] == leasePurpose {
			continue
		}
		if parts[1] == hashOf(table) || parts[1] == unleased && ageOf(parts[2]) > forgotten {
			_ = s.drop(ctx, table.Beside(entry.Name).SQL(s)) // it may be another user's, and is in no one's way
		}
	}
}
