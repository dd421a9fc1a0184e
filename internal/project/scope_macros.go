package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project/api"
)

// findMacro looks for an unqualified name where dbt does.
func (s *Scope) findMacro(name string) *macro {
	return cmp.Or(s.node.Package.macro(name), s.project.Root.macro(name), s.project.builtin.macro(name))
}

// dispatch finds a macro's implementation for the target, or nil.
func (s *Scope) dispatch(name, namespace string) *macro {
	p := s.project
	prefixes := [...]string{p.Target.Type + "__", defaultPrefix}
	order := p.searchOrder(namespace)
	if order == nil {
		return cmp.Or(s.findMacro(prefixes[0]+name), s.findMacro(prefixes[1]+name))
	}
	for _, packageName := range order {
		pkg := p.packageNamed(packageName)
		if found := cmp.Or(pkg.macro(prefixes[0]+name), pkg.macro(prefixes[1]+name)); found != nil {
			return found
		}
	}
	return nil
}

func (p *Project) searchOrder(namespace string) []string {
	for _, rule := range p.Root.Settings.Get("dispatch").Items() {
		if rule.Get("macro_namespace").Text() == namespace {
			return rule.Get("search_order").Texts()
		}
	}
	if p.packageNamed(namespace) == nil {
		return nil
	}
	return []string{p.Root.Name, namespace}
}

// boundMacro is a macro as a scope's templates call it. Two of one macro are equal, which packages rely on.
type boundMacro struct {
	jinja.Opaque
	scope *Scope
	macro *macro
}

func (s *Scope) bind(m *macro) starlark.Value { return boundMacro{scope: s, macro: m} }

func (b boundMacro) Name() string   { return b.macro.name }
func (b boundMacro) String() string { return "<macro " + b.macro.name + ">" }
func (boundMacro) Type() string     { return "macro" }

func (b boundMacro) Equal(other starlark.Value) bool {
	bound, ok := other.(boundMacro)
	return ok && bound.macro == b.macro
}

func (b boundMacro) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	s, m := b.scope, b.macro
	s.noteUse(m)
	s.depth++
	defer func() { s.depth-- }()
	if !m.dispatches {
		return jinja.Invoke(thread, m.block.Macro(s), args, kwargs)
	}
	// A project's implementation may have other names for the parameters.
	inOrder, params := make(starlark.Tuple, len(m.block.Params)), []any{}
	for i, name := range m.block.Params {
		inOrder[i], params = starlark.None, append(params, name+"?", &inOrder[i])
	}
	if err := starlark.UnpackArgs(m.name, args, kwargs, params...); err != nil {
		return nil, err
	}
	implementation := cmp.Or(s.dispatch(m.name, m.pkg.Name), m.pkg.macro(defaultPrefix+m.name))
	return jinja.Invoke(thread, implementation.block.Macro(s), inOrder, nil)
}

// noteUse keeps the macros that a node itself calls, which the graph shows.
func (s *Scope) noteUse(m *macro) {
	if s.depth > 0 || s.executes() || strings.HasPrefix(m.name, adapterPrefix) {
		return
	}
	if id := "macro." + m.pkg.Name + "." + m.name; !slices.Contains(s.node.macrosUsed, id) {
		s.node.macrosUsed = append(s.node.macrosUsed, id)
	}
}

func (s *Scope) namespace(pkg *Package) starlark.Value {
	return &api.Object{Name: "package " + pkg.Name, Find: func(name string) starlark.Value {
		if m := pkg.macro(name); m != nil {
			return s.bind(m)
		}
		if pkg == s.project.builtin && (name == "statement" || name == "run_query") { // macros in dbt
			return s.builtin(name)
		}
		return nil
	}}
}

// CheckNotOverridden fails if the project replaces a materialization, or one of
// the macros through which dbt builds it. asof builds without them, and so would
// silently give another result.
func (p *Project) CheckNotOverridden(n *Node, macros []string) error {
	overriding := p.packages
	if p.Root.Settings.Get("flags", "require_explicit_package_overrides_for_builtin_materializations").Bool(true) {
		overriding = overriding[:1]
	}
	for _, pkg := range overriding {
		if block := pkg.materializations[n.Materialized()]; block != nil {
			return fmt.Errorf("asof cannot run the custom materialization %s (%s)", block.Name, block.Position())
		}
	}
	s := &Scope{project: p, node: n}
	for _, name := range macros {
		for _, m := range []*macro{s.findMacro(name), s.dispatch(name, p.builtin.Name)} {
			if m != nil && m.pkg != p.builtin {
				return fmt.Errorf("the macro %s (%s) changes how dbt builds %s, and asof cannot follow it",
					m.name, m.block.Position(), n.Label())
			}
		}
	}
	return nil
}
