package project

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// Input is a node whose rows a unit test gives.
type Input struct {
	Node  *Node
	Given *document.Value
}

// unitRun is what a model's templates see in place of the project while a unit test compiles it.
type unitRun struct {
	test   *Node
	inputs []Input
}

// CompileTested renders a unit test's model, which reads each input from the query that rowsOf gives for it.
func (s *Scope) CompileTested(rowsOf func(Input) (string, error)) (string, error) {
	model, unit := s.node.Tested(), &unitRun{test: s.node}
	for _, given := range s.node.Properties.Get("given").Items() {
		n, err := s.resolveInput(given)
		if err != nil {
			return "", err
		}
		if unit.gives(n) {
			return "", given.Errorf("%s is given twice", n.Label())
		}
		unit.inputs = append(unit.inputs, Input{n, given})
	}
	if slices.Contains(model.macrosUsed, "macro.dbt.is_incremental") && unit.macro("is_incremental", true) == nil {
		return "", s.node.Errorf("%s calls is_incremental, so say which run this is: overrides: {macros: {is_incremental: false}}", model.Label())
	}
	own := s.project.Scope(s.ctx, model, *s.runtime)
	own.unit = unit
	sql, err := own.Compile()
	if err != nil {
		return "", err
	}
	if !unit.gives(model) && strings.Contains(sql, standIn(model).External) {
		return "", s.node.Errorf("%s reads its own table, so give its rows under 'input: this'", model.Label())
	}
	var ctes []string
	for _, input := range unit.inputs {
		if name := standIn(input.Node).External; strings.Contains(sql, name) {
			rows, err := rowsOf(input)
			if err != nil {
				return "", err
			}
			ctes = append(ctes, " "+name+" as (\n"+rows+"\n)")
		}
	}
	return withCTEs(sql, ctes), nil
}

func (s *Scope) resolveInput(given *document.Value) (*Node, error) {
	input := given.Get("input")
	if strings.TrimSpace(input.Text()) == "this" {
		return s.node.Tested(), nil
	}
	noted := &Scope{project: s.project, node: &Node{Package: s.node.Package}}
	calls := jinja.Vars{"ref": noted.own("ref"), "source": noted.own("source")}
	if _, err := input.Evaluate("{{ "+input.Text()+" }}", jinja.Context{Globals: calls}); err != nil || len(noted.node.references) != 1 {
		return nil, input.Or(given).Errorf("an input must be ref('model'), source('source', 'table') or this")
	}
	return s.project.resolve(noted.node.references[0], s.node.Package)
}

// standIn prints as the CTE that holds a node's given rows. It keeps the node's place, so macros still find its columns.
func standIn(n *Node) api.Relation {
	relation := n.Relation
	relation.Kind = "cte"
	relation.External = api.Quote("given_" + api.MD5(n.ID)[:4] + "_" + n.Name)
	return relation
}

func (u *unitRun) gives(n *Node) bool {
	return slices.ContainsFunc(u.inputs, func(input Input) bool { return input.Node == n })
}

func (u *unitRun) checkGives(target *Node) error {
	if !u.gives(target) {
		return fmt.Errorf("the unit test %s does not give this input; add to its given: - {input: %s, rows: []}", u.test.Name, strconv.Quote(target.Call()))
	}
	return nil
}

// override returns nil outside a unit test too.
func (u *unitRun) override(section, name string) *document.Value {
	if u == nil {
		return nil
	}
	return u.test.Properties.Get("overrides", section, name)
}

// macro finds an override. One of dbt's own macros may be named with or without its package.
func (u *unitRun) macro(name string, isDbts bool) *document.Value {
	if value := u.override("macros", name); value != nil || !isDbts {
		return value
	}
	return u.override("macros", "dbt."+name)
}

// overridden gives what a unit test puts in place of a global, or else the global.
func (u *unitRun) overridden(name string, global starlark.Value, pkg *Package) starlark.Value {
	switch {
	case name == "env_var":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			if len(call.Args) > 0 {
				if value := u.override("env_vars", jinja.Str(call.Args[0])); value != nil {
					return value.Jinja(), nil
				}
			}
			return jinja.Invoke(call.Thread, global, call.Args, call.Kwargs)
		})
	case pkg != nil:
		return &api.Object{Name: "package " + name, Find: func(member string) starlark.Value {
			own, _ := global.(starlark.HasAttrs).Attr(member) // a package's members never fail
			if name == "dbt" {
				return inPlaceOf(member, own, u.macro(member, true))
			}
			return inPlaceOf(member, own, u.macro(name+"."+member, false))
		}}
	}
	return inPlaceOf(name, global, u.macro(name, true))
}

func inPlaceOf(name string, own starlark.Value, override *document.Value) starlark.Value {
	if override == nil {
		return own
	}
	if _, isMacro := own.(starlark.Callable); isMacro {
		return api.Constant(name, override.Jinja())
	}
	return override.Jinja()
}
