package project

import (
	"fmt"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project/api"
)

// statement serves {% call statement(name, fetch_result=true) %}.
func (s *Scope) statement(call jinja.Call) (starlark.Value, error) {
	var name, language api.Text
	var fetch, begin jinja.Flag
	var body starlark.Value
	err := call.Unpack("name?", &name, "fetch_result?", &fetch, "auto_begin?", &begin, "language?", &language, "caller?", &body)
	if err != nil || !s.executes() || body == nil {
		return api.Nothing, err
	}
	sql, err := jinja.Invoke(call.Thread, body, nil, nil)
	if err != nil {
		return nil, err
	}
	response, table, err := s.execute(jinja.Str(sql), bool(fetch))
	if err != nil {
		return nil, err
	}
	if s.results == nil {
		s.results = jinja.Vars{}
	}
	s.results[string(name)] = api.Dict("response", response, "data", table.Rows, "table", table)
	return api.Nothing, nil
}

func (s *Scope) loadResult(call jinja.Call) (starlark.Value, error) {
	var name api.Text
	if err := call.Unpack("name", &name); err != nil {
		return nil, err
	}
	if result := s.results[string(name)]; result != nil {
		return result, nil
	}
	return starlark.None, nil
}

func (s *Scope) runQuery(call jinja.Call) (starlark.Value, error) {
	var sql api.Text
	if err := call.Unpack("sql", &sql); err != nil || !s.executes() {
		// Undefined, so that a template which uses the result unguarded still loads.
		return jinja.NewUndefined(call.Thread, "the result of run_query"), err
	}
	_, table, err := s.execute(string(sql), true)
	return table, err
}

func (s *Scope) execute(sql string, fetch bool) (response starlark.Value, table *api.Table, err error) {
	counted := api.Dict("_message", "OK", "code", nil, "rows_affected", nil)
	response, table = counted, &api.Table{Print: s.project.Options.Log}
	if IsBlank(sql) {
		return response, table, nil
	}
	session, err := s.runtime.Session(s.ctx)
	if err != nil {
		return nil, nil, err
	}
	var written int64
	run := func() (err error) {
		if fetch {
			return table.Fill(s.ctx, session, sql)
		}
		written, err = session.Exec(s.ctx, sql)
		return err
	}
	if guard := s.runtime.Guard; guard != nil {
		err = guard(s.ctx, session, sql, run)
	} else {
		err = run()
	}
	if s.project.Target.Adapter().CountsRows {
		api.Set(counted, "rows_affected", max(written, int64(len(table.Rows))))
	}
	return response, table, WithDetail(err)
}

// WithDetail adds the engine's excerpt of a statement that the user wrote.
func WithDetail(err error) error {
	if detail := engine.Detail(err); detail != "" {
		return fmt.Errorf("%w\n%s", err, detail)
	}
	return err
}
