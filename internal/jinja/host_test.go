package jinja_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

const blocksFile = `stray {{ text {# {% docs hidden %} #}
{% snapshot orders -%} select {{ who }} {%- endsnapshot %}
{% materialization table, default, adapter='duck' %}{% endmaterialization %}
{% test positive(model, column='n') %}{{ return([model, column, who]) }}unreached{% endtest %}
{% macro broken() %}{{ who.a.b }}{% endmacro %}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestBlocks(t *testing.T) {
	blocks := must(testEnvironment().ParseBlocks("b.sql", blocksFile))
	snapshot, materialization, test := blocks[0], blocks[1], blocks[2]
	expect(t, []any{len(blocks), snapshot.Tag, snapshot.Name, snapshot.Position()}, "[4 snapshot orders b.sql:2:1]")
	expect(t, snapshot.Source, "{% snapshot orders -%} select {{ who }} {%- endsnapshot %}")
	expect(t, snapshot.Body, " select {{ who }} ")
	expect(t, materialization.Options, `map[adapter:"duck" default:True]`)
	expect(t, test.Params, "[model column]")

	var renders sync.WaitGroup
	for i := range 8 {
		renders.Go(func() {
			globals := testGlobals()
			globals["who"], globals["test"] = starlark.MakeInt(i), test.Macro(nil)
			globals["bound"] = snapshot.Macro(jinja.Vars{"who": starlark.String("other")})
			expect(t, must(snapshot.Render(jinja.Context{Globals: globals})), fmt.Sprint("select ", i))
			expect(t, must(render("{{ test('m') }} {{ bound() }}", jinja.Context{Globals: globals})), fmt.Sprintf("['m', 'n', %d] select other", i))
		})
	}
	renders.Wait()

	_, err := render("\né {{ broken() }}", jinja.Context{Globals: jinja.Vars{"broken": blocks[3].Macro(nil)}})
	expect(t, err, "b.sql:5:27: 'who' is undefined\n  in broken, called at t.sql:2:6")
}

func TestHostFunction(t *testing.T) {
	open := jinja.NewFunction("open", func(call jinja.Call) (starlark.Value, error) {
		return nil, &fs.PathError{Op: call.Name, Path: jinja.CallPosition(call.Thread).String(), Err: fs.ErrNotExist}
	})
	template := must(testEnvironment().ParseAt(jinja.Position{File: "p.yml", Line: 7, Column: 10}, "{{ open(range(1)) }}"))
	_, err := template.Render(jinja.Context{Globals: jinja.Vars{"open": open}})
	cause, _ := errors.AsType[*fs.PathError](err)
	expect(t, cause, "open p.yml:7:13: file does not exist")
}

func TestHostFilter(t *testing.T) {
	env := jinja.Environment{Filters: map[string]jinja.Filter{
		"twice": func(_ jinja.Call, v starlark.Value) (starlark.Value, error) { return jinja.Arithmetic("+", v, v) },
	}}
	expect(t, must(must(env.Parse("t", "{{ 1 | twice }} {{ ['a'] | map('twice') | list }}")).Render(jinja.Context{})), "2 ['aa']")
}

func TestLenient(t *testing.T) {
	expect(t, must(render("[{{ a.b['c'](1) }}]", jinja.Context{Lenient: true})), "[]")
}

func TestRenderNative(t *testing.T) {
	for text, want := range map[string]string{
		"{{ [1] }}": "[1]", "{{ 1 }}{{ 2 }}": "'12'", "1": "'1'", "{{ '1' }}": "'1'",
		"{% set a %}x{% endset %}{% if a %}{{ none }}{% endif %}": "None",
	} {
		expect(t, jinja.Repr(must(must(testEnvironment().Parse("t", text)).RenderNative(jinja.Context{}))), want)
	}
}

func TestRefusals(t *testing.T) {
	const doubling = "{% set n = namespace(a=(), b=()) %}{% for _ in range(99) %}{% set n.a, n.b = (n.a, n.a), (n.b, n.b) %}{% endfor %}"
	for text, want := range map[string]string{
		"{% include 'a' %}":        "t.sql:1:1: 'include' is not supported",
		"{{ f(‘a’) }}":             "t.sql:1:6: ‘ is a typographic quote",
		"{% if 1 %}\n{% endfor %}": "t.sql:2:1: found 'endfor', but the 'if' on line 1 is still open",
		"{% if 1 %}{% docs a %}":   "cannot stand inside another block",
		"{% set a = [] %}{% do a.append(a.sort) %}{{ a.sort(key=a.sort) }}":                                   "calls are nested",
		"{% set n = namespace(l=0) %}{% for _ in range(9) if not n.l.last %}{% set n.l = loop %}{% endfor %}": "cannot look ahead",
		"{{ return(1) }}":                                                   "t.sql:1:4: return is only valid inside a macro",
		"{{ " + strings.Repeat("(", 9999):                                   "nested more than 500 deep",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                   "calls are nested more than 250 deep",
		"{% set a = [1] %}{% for _ in a %}{% do a.append(1) %}{% endfor %}": "too many steps",
		"{{ 'ab' * 10 ** 9 }}":                                              "longer than the limit",
		"{{ 9 ** (9 ** 9) }}":                                               "larger than the limit",
		doubling + "{{ n.a == n.b }}":                                       "more than the limit",
		doubling + "{{ {n.a: 1} }}":                                         "more than the limit",
		"{{ modules.re.match('(a|aa)+\\\\1$', 'a' * 80 ~ 'b') }}":           "backtracks too much",
	} {
		if _, err := render(text, jinja.Context{Globals: testGlobals(), MaxSteps: 10_000}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestGoConversions(t *testing.T) {
	value := jinja.FromGo(map[string]any{"z": []any{int64(1), 2.5, nil}, "a": true})
	expect(t, jinja.Repr(value), "{'a': True, 'z': [1, 2.5, None]}")
	expect(t, jinja.Repr(jinja.FromGo(map[string][]uint{"b": {1}, "a": nil})), "{'a': [], 'b': [1]}")
	expect(t, must(jinja.JSON(value, false)), `{"a": true, "z": [1, 2.5, null]}`)
}

// BenchmarkProject parses 2,000 models and renders each twice.
func BenchmarkProject(b *testing.B) {
	const model = `{{ config(materialized='table', tags=['daily', 'finance']) }}
{% set methods = ['card', 'cash', 'coupon', 'transfer', 'gift'] %}
select {{ key(['order_id', 'customer_id', 'ordered_at']) }} as id,
{% for method in methods -%}
  sum(case when method = '{{ method }}' then amount end) as {{ method | upper }}_amount{{ ',' if not loop.last }}
{% endfor %}
from {{ ref('orders') }} join {{ ref('payments') }} using (order_id) group by 1`
	const macro = `{% macro key(columns) %}{% set parts = [] %}{% for column in columns %}
{% do parts.append("coalesce(" ~ column ~ ", '')") %}{% endfor %}md5({{ parts | join(" || ") }}){% endmacro %}`
	env := testEnvironment()
	echo := jinja.NewFunction("echo", func(call jinja.Call) (starlark.Value, error) { return call.Args, nil })
	ctx := jinja.Context{Globals: jinja.Vars{"config": echo, "ref": echo, "key": must(env.ParseBlocks("m.sql", macro))[0].Macro(nil)}}
	b.ReportAllocs()
	for b.Loop() {
		for range 2000 {
			template := must(env.Parse("model.sql", model))
			must(template.Render(ctx))
			must(template.Render(ctx))
		}
	}
}
