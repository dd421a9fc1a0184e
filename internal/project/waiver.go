package project

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"asof/internal/jinja"
)

// Lines returns the text of one of the root project's files, or nothing if it cannot be read.
func (p *Project) Lines(file string) []string {
	text, err := os.ReadFile(p.Root.resolve(file))
	if err != nil {
		return nil
	}
	return strings.Split(string(text), "\n")
}

// IsWaived reports whether a comment switches a rule off for a line: "asof: ignore", and then the rule's
// name or no name, either on that line or on a line of its own above it.
func (p *Project) IsWaived(at jinja.Position, rule string) bool {
	const waiver = `(?:--|#|/\*)[-\s]*asof:\s*ignore\b[ \t]*([a-z][-a-z]*(?:\s*,\s*[a-z][-a-z]*)*)?`
	lines := p.Lines(at.File)
	for line, pattern := range map[int]string{at.Line: waiver, at.Line - 1: `^\s*\{?` + waiver} {
		if line < 1 || line > len(lines) {
			continue
		}
		if match := regexp.MustCompile(pattern).FindStringSubmatch(lines[line-1]); match != nil {
			if names := strings.Fields(strings.ReplaceAll(match[1], ",", " ")); len(names) == 0 || slices.Contains(names, rule) {
				return true
			}
		}
	}
	return false
}
