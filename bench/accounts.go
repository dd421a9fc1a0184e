//go:build unix

package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

//go:embed sql/accounts.sql
var accountsSQL embed.FS

// shape describes a starting database: the table accounts, and its history of 4 versions a key.
type shape struct {
	Engine        string
	Keys, Columns int
	// Key is integer, text or list.
	Key string
	// Changed is the percentage of keys. With any change, 0.2% are also new and 0.1% gone.
	Changed   int
	FirstLoad bool
	// Markers adds the column that hard_deletes: new_record needs.
	Markers bool
	// Indexed gives the history the indexes of one that asof began.
	Indexed bool
	// NoLedger is a history that asof has never run on.
	NoLedger bool
}

const usualColumns = 12

// sql fills in a template of sql/accounts.sql.
func (s shape) sql(name string) string { return engine.Templates(accountsSQL, "sql/*.sql")(name, s) }

func (s shape) KeyNames() []string {
	if s.Key == "list" {
		return []string{"tenant", "id"}
	}
	return []string{"id"}
}

func (s shape) Extra() []string {
	var names []string
	for n := usualColumns; n < s.Columns; n++ {
		names = append(names, fmt.Sprint("extra_", n))
	}
	return names
}

// IsText makes every other extra column a text.
func (shape) IsText(extra int) bool { return extra%2 == 0 }

func (s shape) Checked() []string { return append(strings.Split(checked, ","), s.Extra()...) }

func (s shape) Names() []string {
	return slices.Concat(s.KeyNames(), s.Checked(), []string{"last_login", "updated_at"})
}

func (shape) MetaTimes() []string {
	return []string{"dbt_updated_at", "dbt_valid_from", "dbt_valid_to"}
}

// Random gives a repeatable whole number that is not negative.
func (s shape) Random(of string, seed int) string {
	if s.Engine == onPostgres {
		return fmt.Sprintf("(hashint8extended(%s, %d) & 2147483647)", of, seed)
	}
	return fmt.Sprintf("cast(hash((%s) * 128 + %d) >> 33 as bigint)", of, seed)
}

func (s shape) Hash(values string) string {
	if s.Engine == onPostgres {
		return "hash_record_extended(row(" + values + "), 0)"
	}
	return "hash(" + values + ")"
}

func (s shape) RowID() string {
	if s.Engine == onPostgres {
		return "ctid"
	}
	return "rowid"
}
