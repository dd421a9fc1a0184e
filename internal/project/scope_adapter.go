package project

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project/api"
)

func (s *Scope) adapterAttribute(name string) starlark.Value {
	switch name {
	case "type":
		return api.Constant(name, starlark.String(s.project.Target.Type))
	case "commit", "commit_if_has_connection": // a statement outside a node's transaction commits by itself
		return api.Constant(name, api.Nothing)
	case "behavior":
		return &api.Object{Name: name, Find: func(flag string) starlark.Value {
			if s.project.behaves(flag) {
				return api.Dict("no_warn", true)
			}
			return api.Dict() // false, and so is its no_warn
		}}
	case "Relation", "Column":
		class, _ := s.builtin("api").(starlark.HasAttrs).Attr(name) // api has both
		return class
	case "location_exists":
		return s.inRun(name, starlark.False, s.locationExists)
	case "dispatch":
		return jinja.NewFunction(name, s.adapterDispatch)
	case "get_relation":
		return s.inRun(name, starlark.None, s.getRelation)
	case "list_relations":
		return s.inRun(name, starlark.NewList(nil), s.listRelations)
	case "get_columns_in_relation":
		return s.inRun(name, starlark.NewList(nil), s.getColumns)
	case "get_column_schema_from_query":
		return s.inRun(name, starlark.NewList(nil), s.getQueryColumns)
	case "execute":
		return s.inRun(name, starlark.Tuple{starlark.None, starlark.None}, s.adapterExecute)
	}
	if m := s.project.builtin.macro(adapterPrefix + name); m != nil {
		return s.bind(m)
	}
	return nil
}

// inRun returns a function that uses the database, and gives a stand-in while the project loads.
func (s *Scope) inRun(name string, standIn starlark.Value, function func(jinja.Call, engine.Session) (starlark.Value, error)) starlark.Value {
	if !s.executes() {
		return api.Constant(name, standIn)
	}
	return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
		session, err := s.runtime.Session(s.ctx)
		if err != nil {
			return nil, err
		}
		return function(call, session)
	})
}

func (s *Scope) adapterDispatch(call jinja.Call) (starlark.Value, error) {
	var name, namespace string
	if err := call.Unpack("macro_name", &name, "macro_namespace??", &namespace); err != nil {
		return nil, err
	}
	if m := s.dispatch(name, namespace); m != nil {
		return s.bind(m), nil
	}
	return nil, fmt.Errorf("dispatch finds neither %s__%s nor %s%[2]s", s.project.Target.Type, name, defaultPrefix)
}

func (s *Scope) listRelations(call jinja.Call, session engine.Session) (starlark.Value, error) {
	var database, schema api.Text
	if err := call.Unpack("database", &database, "schema", &schema); err != nil {
		return nil, err
	}
	place := s.placeOf(api.Parts[api.Text]{database, schema})
	entries, err := session.Relations(s.ctx, place)
	relations := make([]starlark.Value, len(entries))
	for i, entry := range entries {
		relations[i] = existing(place, entry)
	}
	return starlark.NewList(relations), err
}

// placeOf reads a path under the project's quoting.
func (s *Scope) placeOf(path api.Parts[api.Text]) engine.Relation {
	relation := s.node.Relation
	for i, part := range path {
		relation.Path[i] = string(part)
	}
	return relation.Place()
}

func existing(beside engine.Relation, entry engine.Entry) api.Relation {
	return api.NewRelation(beside.Beside(entry.Name), KindOf(entry))
}

// KindOf returns table, view or materialized_view.
func KindOf(entry engine.Entry) string {
	switch {
	case entry.IsMaterialized:
		return "materialized_view"
	case entry.IsView:
		return "view"
	default:
		return "table"
	}
}

func (s *Scope) getRelation(call jinja.Call, session engine.Session) (starlark.Value, error) {
	var path api.Parts[api.Text]
	if err := call.Unpack("database", &path[0], "schema", &path[1], "identifier", &path[2]); err != nil {
		return nil, err
	}
	place := s.placeOf(path)
	if s.hidesOwn && place == s.node.Relation.Place() {
		return starlark.None, nil
	}
	entries, err := session.Relations(s.ctx, place)
	if entry, found := FindEntry(session, entries, place.Name); found {
		return existing(place, entry), nil
	}
	return starlark.None, err
}

// FindEntry finds a table or a view by its name, in any letter case unless the engine tells those apart.
func FindEntry(d engine.Dialect, entries []engine.Entry, name string) (engine.Entry, bool) {
	isNamed := func(e engine.Entry) bool {
		return e.Name == name || api.AdapterFor(d.Name()).Case == engine.IgnoresCase && strings.EqualFold(e.Name, name)
	}
	if i := slices.IndexFunc(entries, isNamed); i >= 0 {
		return entries[i], true
	}
	return engine.Entry{}, false
}

// getColumns gives none for a relation that does not exist, as dbt does.
func (s *Scope) getColumns(call jinja.Call, session engine.Session) (starlark.Value, error) {
	var relation api.Relation
	if err := call.Unpack("relation", &relation); err != nil {
		return nil, err
	}
	relation.Case = s.project.Target.Adapter().Case
	place := relation.Place()
	if isTemporary := place.Schema == "" && relation.Kind != "cte"; !isTemporary {
		entries, err := session.Relations(s.ctx, place)
		if _, found := FindEntry(session, entries, place.Name); !found {
			return starlark.NewList(nil), err
		}
	}
	columns, err := session.Describe(s.ctx, "select * from "+place.SQL(session))
	return api.Columns(session, columns), err
}

func (s *Scope) locationExists(call jinja.Call, session engine.Session) (starlark.Value, error) {
	var location string
	if err := call.Unpack("location", &location); err != nil {
		return nil, err
	}
	_, unreadable := session.Describe(s.ctx, "select * from "+session.Literal(location))
	return starlark.Bool(unreadable == nil), s.ctx.Err()
}

func (s *Scope) getQueryColumns(call jinja.Call, session engine.Session) (starlark.Value, error) {
	var sql string
	if err := call.Unpack("sql", &sql); err != nil {
		return nil, err
	}
	columns, err := session.Describe(s.ctx, sql)
	return api.QueryColumns(session, columns), err
}

func (s *Scope) adapterExecute(call jinja.Call, _ engine.Session) (starlark.Value, error) {
	var sql string
	var begin, fetch jinja.Flag
	if err := call.Unpack("sql", &sql, "auto_begin?", &begin, "fetch?", &fetch); err != nil {
		return nil, err
	}
	response, table, err := s.execute(sql, bool(fetch))
	return starlark.Tuple{response, table}, err
}
