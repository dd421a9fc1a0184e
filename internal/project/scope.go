package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// Runtime is what a node's templates have in a run, and lack while the project loads.
type Runtime struct {
	// Session gives the node's own session. It is called only if a template needs the database.
	Session func(context.Context) (engine.Session, error)
	// Vars are further globals, such as selected_resources.
	Vars jinja.Vars
	// Rewrite may be nil.
	Rewrite Rewrite
	// Guard, if set, stands around each statement that a template runs, and may refuse it.
	Guard func(ctx context.Context, session engine.Session, sql string, run func() error) error
}

// Rewrite sees each node's own SQL as it is compiled, and returns what is to stand in its place.
type Rewrite func(*Rendering) string

// Scope is what one node's templates see. It is not safe for concurrent use.
type Scope struct {
	project *Project
	node    *Node
	ctx     context.Context
	runtime *Runtime

	// depth counts the macros that are running.
	depth       int
	configCalls []*document.Value
	// ephemerals are the ephemeral models that the templates have referred to.
	ephemerals               []*Node
	results                  jinja.Vars
	sql                      string
	modelDict, testArguments starlark.Value
	// nesting counts the texts that are being rendered within each other.
	nesting    int
	holdsGraph bool
	hidesOwn   bool
	// unit is set while a unit test compiles the node.
	unit *unitRun
	// rendering is set if the runtime rewrites the node's SQL.
	rendering *Rendering
}

// Scope returns a node's scope for a run.
func (p *Project) Scope(ctx context.Context, n *Node, runtime Runtime) *Scope {
	return &Scope{project: p, node: n, ctx: ctx, runtime: &runtime}
}

// HideOwnRelation keeps get_relation from finding the node's table. dbt learns of a table that it creates in
// place only after the post-hooks, which is how these tell a first run by is_incremental().
func (s *Scope) HideOwnRelation() { s.hidesOwn = true }

func (s *Scope) executes() bool { return s.runtime != nil }

func (s *Scope) context() jinja.Context { return jinja.Context{Globals: s, Lenient: !s.executes()} }

// Render renders a text of the node's config, such as a hook.
func (s *Scope) Render(text *document.Value) (string, error) {
	if !document.HasJinja(text.Text()) {
		return text.Text(), nil
	}
	defer s.leave()
	if s.nesting++; s.nesting > maxNesting {
		return "", text.Errorf("this text renders itself without end")
	}
	template, err := text.Template(s.project.env)
	if err != nil {
		return "", err
	}
	return template.Render(s.context())
}

// Relation evaluates a property that names one, such as to: ref('orders').
func (s *Scope) Relation(call *document.Value) (relation api.Relation, err error) {
	s.nesting++
	defer s.leave()
	value, err := call.Evaluate("{{ "+call.Text()+" }}", s.context())
	if err == nil {
		err = relation.Unpack(value.Jinja())
	}
	return relation, err
}

// maxNesting stops a variable that is defined by itself.
const maxNesting = 20

// leave ends a render, and with the outermost one lets go of the graph.
func (s *Scope) leave() {
	if s.nesting--; s.nesting == 0 && s.holdsGraph {
		s.holdsGraph = false
		s.project.graphLock.Unlock()
	}
}

// graph is one value for the whole run, and packages keep notes in it. So the templates that use it take turns.
func (s *Scope) graph() starlark.Value {
	if !s.executes() {
		return api.Dict()
	}
	if !s.holdsGraph {
		s.project.graphLock.Lock()
		s.holdsGraph = true
	}
	return s.project.graph()
}

func (s *Scope) renderCode() (string, error) {
	s.nesting++
	defer s.leave()
	switch {
	case s.node.Generic != nil:
		return s.renderTest(s.node.Generic)
	case s.node.template == nil:
		return "", nil
	default:
		return s.node.template.Render(s.codeContext())
	}
}

// Lookup implements jinja.Globals. As in dbt, a macro wins over a built-in name such as ref.
func (s *Scope) Lookup(name string) (value starlark.Value, found bool) {
	var pkg *Package
	if m := s.findMacro(name); m != nil {
		value = s.bind(m)
	} else if pkg = s.project.packageNamed(name); pkg != nil {
		value = s.namespace(pkg)
	} else {
		value = s.builtin(name)
	}
	if s.unit != nil && value != nil {
		value = s.unit.overridden(name, value, pkg)
	}
	return value, value != nil
}

func (s *Scope) builtin(name string) starlark.Value {
	if value := s.own(name); value != nil {
		return value
	}
	if !s.executes() {
		return s.project.quiet[name]
	}
	if value := s.runtime.Vars[name]; value != nil {
		return value
	}
	return s.project.globals[name]
}

// own finds the names that depend on the node.
func (s *Scope) own(name string) starlark.Value {
	if function := s.function(name); function != nil {
		return jinja.NewFunction(name, function)
	}
	switch name {
	case "execute":
		return starlark.Bool(s.executes())
	case "this":
		if s.unit != nil {
			return s.reads(s.node, standIn(s.node))
		}
		return s.reads(s.node, s.node.Relation)
	case "database":
		return starlark.String(cmp.Or(s.node.Relation.Path[0], s.project.Target.Database))
	case "schema":
		return starlark.String(cmp.Or(s.node.Relation.Path[1], s.project.Target.Schema))
	case "project_name":
		return starlark.String(s.project.Root.Name)
	case "sql", "compiled_code":
		return api.OrNone(s.sql)
	case testArguments:
		return s.testArguments
	case "config":
		return s.config()
	case "var":
		return api.Var(s.variable, s.executes())
	case "adapter":
		return &api.Object{Name: "adapter", Find: s.adapterAttribute}
	case "model":
		return s.model()
	case "graph":
		return s.graph()
	case "builtins":
		return &api.Object{Name: name, Find: s.builtin}
	case "context":
		return &api.Object{Name: name, Find: func(name string) starlark.Value {
			value, _ := s.Lookup(name)
			return value
		}}
	case "selected_resources":
		if !s.executes() {
			return starlark.NewList(nil)
		}
	}
	return nil
}

func (s *Scope) function(name string) func(jinja.Call) (starlark.Value, error) {
	switch name {
	case "ref":
		return s.ref
	case "source":
		return s.source
	case "render":
		return s.render
	case "statement":
		return s.statement
	case "run_query":
		return s.runQuery
	case "load_result":
		return s.loadResult
	case "metric", "function":
		return func(jinja.Call) (starlark.Value, error) {
			if s.executes() {
				return nil, fmt.Errorf("asof does not build a project's %ss, so %s() has nothing to give", name, name)
			}
			return api.Nothing, nil
		}
	}
	return nil
}

func (s *Scope) model() starlark.Value {
	if s.modelDict == nil {
		s.modelDict = s.project.Describe(s.node)
	}
	return s.modelDict
}

func (s *Scope) variable(name string) (starlark.Value, error) {
	value := cmp.Or(s.unit.override("vars", name), firstOf(s.node.Package.vars, name))
	switch {
	case value == nil:
		return nil, nil
	case value.IsText():
		text, err := s.Render(value)
		return starlark.String(text), err
	default:
		return value.Jinja(), nil
	}
}

func (s *Scope) render(call jinja.Call) (starlark.Value, error) {
	var text starlark.Value
	if err := call.Unpack("string", &text); err != nil {
		return nil, err
	}
	value, err := document.FromJinja(text, jinja.CallPosition(call.Thread))
	if err != nil {
		return nil, err
	}
	rendered, err := s.Render(value)
	return starlark.String(rendered), err
}

func (s *Scope) ref(call jinja.Call) (starlark.Value, error) {
	var first, second string
	var version api.Text
	if err := call.Unpack("name", &first, "model?", &second, "version?", &version, "v?", &version); err != nil {
		return nil, withQuotesAdvice(err, call)
	}
	if second == "" {
		first, second = "", first
	}
	return s.follow(call, reference{pkg: first, name: second, version: string(version)})
}

func (s *Scope) source(call jinja.Call) (starlark.Value, error) {
	var source, table string
	if err := call.Unpack("source_name", &source, "table_name", &table); err != nil {
		return nil, withQuotesAdvice(err, call)
	}
	return s.follow(call, reference{name: source + "." + table, isSource: true})
}

func withQuotesAdvice(err error, call jinja.Call) error {
	for _, argument := range call.Args {
		if undefined, ok := argument.(*jinja.Undefined); ok {
			return fmt.Errorf("%s is not defined; if it is a name, put it in quotes: %s('%[1]s')", undefined.Name, call.Name)
		}
	}
	return err
}

// follow notes a reference while the project loads, and resolves it in a run.
func (s *Scope) follow(call jinja.Call, ref reference) (starlark.Value, error) {
	ref.at = jinja.CallPosition(call.Thread)
	if !s.executes() {
		s.node.references = append(s.node.references, ref)
		return s.node.Relation, nil
	}
	target, err := s.project.resolve(ref, s.node.Package)
	if err != nil {
		return nil, errors.Unwrap(err) // the template adds the position
	}
	if s.unit != nil {
		return s.reads(target, standIn(target)), s.unit.checkGives(target)
	}
	if target.Kind != Source && s.node.Kind != Operation && !slices.Contains(s.node.Parents, target) {
		return nil, fmt.Errorf("this ref is reached only in a run, so %s may not be built yet; add this line to %s: -- depends_on: {{ %s }}",
			target.Label(), s.node.At.File, target.Call())
	}
	if !target.isPlaced {
		return nil, target.Err
	}
	if target.IsEphemeral() {
		s.ephemerals = append(s.ephemerals, target)
		return s.reads(target, target.cte()), nil
	}
	return s.reads(target, target.Relation), nil
}
