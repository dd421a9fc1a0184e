package jinja_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

type recordedCase struct{ Template, Output, Error string }

func recordedCases(tb testing.TB) (cases []recordedCase) {
	tb.Helper()
	data, err := os.ReadFile("testdata/expected.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return cases
}

func testGlobals() jinja.Vars {
	unary := func(name string, fn func(starlark.Value) (starlark.Value, error)) starlark.Value {
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			var v starlark.Value
			if err := call.Unpack("value", &v); err != nil {
				return nil, err
			}
			return fn(v)
		})
	}
	return jinja.Vars{
		"modules": pymodules.Modules(),
		"set":     unary("set", func(v starlark.Value) (starlark.Value, error) { return jinja.NewSet(v) }),
		"return":  unary("return", func(v starlark.Value) (starlark.Value, error) { return nil, jinja.Return(v) }),
	}
}

func testEnvironment() *jinja.Environment {
	return &jinja.Environment{BlockTags: []string{"snapshot", "test", "materialization", "docs"}}
}

func render(text string, ctx jinja.Context) (string, error) {
	template, err := testEnvironment().Parse("t.sql", text)
	if err != nil {
		return "", err
	}
	return template.Render(ctx)
}

func isInternal(err error) bool {
	return err != nil && strings.Contains(err.Error(), "internal error: ")
}

func TestAgreesWithPython(t *testing.T) {
	for _, c := range recordedCases(t) {
		got, err := render(c.Template, jinja.Context{Globals: testGlobals()})
		if got != c.Output || (err != nil) != (c.Error != "") || isInternal(err) {
			t.Errorf("%s\n got %q, %v\nwant %q, %s", c.Template, got, err, c.Output, c.Error)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, c := range recordedCases(f) {
		f.Add(c.Template)
	}
	f.Add(blocksFile)
	f.Fuzz(func(t *testing.T, text string) {
		ctx := jinja.Context{Globals: testGlobals(), MaxSteps: 5000, Lenient: len(text)%2 == 0}
		if _, err := render(text, ctx); isInternal(err) {
			t.Fatal(err)
		}
		blocks, _ := testEnvironment().ParseBlocks("t.sql", text)
		for _, block := range blocks {
			if _, err := block.Render(ctx); isInternal(err) {
				t.Fatal(err)
			}
		}
		jinja.ParseLiteral(text)
	})
}
