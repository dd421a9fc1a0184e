package document_test

import (
	"errors"
	"strings"
	"testing"

	"asof/internal/jinja"
	"asof/internal/project/document"
)

// The expected values are what PyYAML's safe_load gives, as Python prints them.
func TestParseReadsAsDbtDoes(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, No, on, y, 'yes', ~, '']":          "[True, False, True, 'y', 'yes', None, '']",
		"[1_000, 010, 0x1f, 089, 1e5, 1.5, '1']":  "[1000, 8, 31, '089', '1e5', 1.5, '1']",
		"[2026-01-02, '2026-01-02']":              "[datetime.date(2026, 1, 2), '2026-01-02']",
		"{a: 1, b: 2, a: 3, 4: x}":                "{'a': 3, 'b': 2, 4: 'x'}",
		"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}":   "{'a': {'x': 1, 'y': 2}, 'b': {'x': 1, 'y': 3}}",
		"\uFEFF---\r\na: |\r\n  one\r\n  two\r\n": `{'a': 'one\ntwo\n'}`,
		"# only a comment":                        "None",
	} {
		value, err := document.Parse("a.yml", []byte(text))
		if got := jinja.Repr(value.Jinja()); err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseSaysWhereAFaultIs(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'n'; name++ {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "]\n"
	}
	for text, want := range map[string]string{
		"a: 1\n\tb: 2":                 "a.yml:2: this is not valid YAML",
		"a: 1\nb: {{ env_var('B') }}":  "a.yml:2:5: a key must be plain text; if this is Jinja, put it in quotes",
		"a: 1\n---\nb: 2":              "a.yml:2: a second YAML document",
		"a: &a [*a]":                   "nested too deeply",
		"a: 1\nb: caf\xe9\nc: 3\nd: 4": "a.yml:2:1: this is not UTF-8",
		bomb:                           "too large",
	} {
		if _, err := document.Parse("a.yml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v; want %q", text, err, want)
		}
	}
}

func TestRenderGivesTypesAndKeepsWhatComesLater(t *testing.T) {
	value, err := document.Parse("a.yml", []byte(`{a: "{{ '5' | as_number }}", b: ["{{ 1 > 0 }}", "n{{ 1 }}", "{{ '5' }}"], hook: "{{ this }}"}`))
	if err == nil {
		value, err = value.Render(jinja.Context{Globals: jinja.Vars{}}, "hook")
	}
	if got, want := jinja.Repr(value.Jinja()), "{'a': 5, 'b': [True, 'n1', '5'], 'hook': '{{ this }}'}"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestFiltersGiveTextAType(t *testing.T) {
	for template, want := range map[string]string{
		"1 | as_text": "'1'", "'True' | as_bool": "True", "'-1.5' | as_number": "-1.5", "'{1: [2]}' | as_native": "{1: [2]}",
		"'true' | as_bool": "'true' is not True or False", "'True' | as_number": "'True' is not a number",
	} {
		value, err := document.Text("{{ " + template + " }}").Render(jinja.Context{})
		got := jinja.Repr(value.Jinja())
		if err != nil {
			got = errors.Unwrap(err).Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", template, got, want)
		}
	}
}
