package follow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/suggest"
)

// table is the source, as the catalog has it.
type table struct {
	postgres.Table
	Kind               string
	MayRead, HidesRows bool
	// Fields are the columns that replication sends, which leaves out the Generated ones.
	Fields    []postgres.Field
	Generated []string
	// Members are the table itself, and then its partitions.
	Members []member
	// Unique has the columns of each index that keeps rows apart at every moment.
	Unique [][]string
}

type member struct {
	Name string
	// Identity has the columns whose old values come with a change.
	Identity         []string
	IsFull, IsLogged bool
}

func (t table) isPartitioned() bool { return t.Kind == "p" }

func (t table) names() []string { return fieldNames(t.Fields) }

func fieldNames(fields []postgres.Field) (names []string) {
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return names
}

func (s *session) findTable(ctx context.Context) (err error) {
	if s.table.Table, err = postgres.FindTable(ctx, s.catalog, s.asked); err != nil {
		return notReached(fmt.Errorf("%s: %w", s.db.Address(), err))
	}
	s.history = s.History.HistoryOf(s.table.Name)
	var described []byte
	if err := engine.Scan(ctx, s.catalog, s.query("table"), &described); err != nil {
		return err
	}
	return json.Unmarshal(described, &s.table)
}

// checkTable refuses a table whose changes would not all arrive, or that publishing would harm.
func (s *session) checkTable(context.Context) error {
	t := s.table
	switch {
	case t.Kind != "r" && !t.isPartitioned():
		return refuse("%s is a view or a foreign table, whose changes are not replicated; use track --from", t)
	case len(t.Members) > 1 && !t.isPartitioned():
		return refuse("other tables inherit from %s, such as %s; follow each of those, or use track --from", t, t.Members[1].Name)
	case !t.MayRead:
		return refuse("the role may not read %s, which a copy needs; grant it SELECT", t)
	case t.HidesRows:
		return refuse("row-level security applies to %s, so a copy could lack rows that replication sends; use a role with BYPASSRLS", t)
	}
	for _, m := range t.Members {
		if !m.IsLogged {
			return refuse("%s is not written to the WAL, so its changes are not replicated; use track --from", m.Name)
		}
	}
	for _, field := range eventFields() {
		if indexOfName(t.names(), field.Name) >= 0 {
			return refuse("%s has a column %q, a name that follow needs for itself; rename it, or use track --from", t, field.Name)
		}
	}
	if err := s.chooseKey(); err != nil {
		return err
	}
	return s.checkIdentity()
}

// chooseKey prefers the history's own key. Another in the flags is refused with the first run, as by track.
func (s *session) chooseKey() error {
	t := s.table
	key := s.stored.key
	if key == nil {
		key = s.History.FirstSettings(t.names()).Key
	}
	if key == nil {
		key = t.Key
	}
	if key == nil && !t.Members[0].IsFull {
		key = t.Members[0].Identity
	}
	if len(key) == 0 {
		if err := s.checkIdentity(); err != nil {
			return err
		}
		return WrongCall{fmt.Errorf("%s has no primary key, so name the column that tells its rows apart with --key; choose from %s",
			t, strings.Join(t.names(), ", "))}
	}
	s.key = nil
	for _, name := range key {
		i := indexOfName(t.names(), name)
		if i < 0 && indexOfName(t.Generated, name) >= 0 {
			return refuse("the key names %q, a generated column, which replication does not send; choose another key", name)
		} else if i < 0 {
			return refuse("the key names %q, which is not a column of %s; %s", name, t, suggest.Hint(name, t.names()))
		}
		s.key = append(s.key, t.Fields[i].Name)
	}
	return nil
}

func (s *session) checkIdentity() error {
	var lacking []member
	var remedy string
	for _, m := range s.table.Members {
		if len(m.Identity) == 0 || !containsAll(m.Identity, s.key) {
			lacking, remedy = append(lacking, m), remedy+"\n  alter table "+m.Name+" replica identity full;"
		}
	}
	switch {
	case lacking == nil:
		return nil
	case len(lacking[0].Identity) == 0:
		return refuse("%s has no replica identity, so publishing it would make the application's own updates and deletes fail; "+
			"give it a primary key that is not deferrable, or run:%s", lacking[0].Name, remedy)
	default:
		return refuse("a delete from %s tells only %s, and not the key %s; choose that as the key, or run:%s",
			lacking[0].Name, strings.Join(lacking[0].Identity, ", "), strings.Join(s.key, ", "), remedy)
	}
}

func (s *session) keyIsUnique() bool {
	return slices.ContainsFunc(s.table.Unique, func(columns []string) bool { return containsAll(s.key, columns) })
}

func containsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}

// indexOfName prefers the exact name to one in another letter case.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
