package source

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"asof/internal/engine"
)

// refuseUnsettled refuses the first cell that does not fit, or that can be read in two ways.
func (e *Extract) refuseUnsettled(ctx context.Context, c *typedColumn, fits func(finding) bool, v convention, choice string) error {
	proofs := c.proofs()
	for _, fault := range []struct {
		test   func(finding) bool
		advice string
	}{
		{func(f finding) bool { return !fits(f) }, e.misfit(c)},
		{
			func(f finding) bool { return f.shows == v.choices[1] && proofs[v.choices[0]] && proofs[v.choices[1]] },
			fmt.Sprintf("is written the %s way, and other values the %s way; write them alike, or keep the column as text (%s)",
				v.choices[1], v.choices[0], textFlag(c.name)),
		},
		{
			func(f finding) bool { return f.doubt != "" && choice == "" },
			fmt.Sprintf("%s, and nothing else in the column tells which; say %s %s or %[2]s %[4]s", v.reading, v.flag, v.choices[0], v.choices[1]),
		},
	} {
		if c.has(fault.test) {
			return e.refuseFirst(ctx, c, e.hasShape(c, fault.test), fault.advice)
		}
	}
	return nil
}

func (e *Extract) misfit(c *typedColumn) string {
	if c.target == nil {
		return ""
	}
	if c.isOwn {
		return "is not a time; write it like 2026-05-31 14:30:00"
	}
	kind := strings.ToLower(e.session.TypeName(*c.target))
	if c.target.Kind == engine.Integer {
		kind = "integer"
	}
	return fmt.Sprintf("does not fit its type, %s; mend the value, name it with --null if it means no value, or make the column text (%s)",
		kind, textFlag(c.name))
}

func textFlag(name string) string { return "--type " + ShellWord(name+"=text") }

var safeInShell = regexp.MustCompile(`^[\pL\pN_=.,/-]+$`)

// ShellWord spells a flag's value so that it can be pasted into a shell.
func ShellWord(text string) string {
	if safeInShell.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// refuseFirst refuses the first cell v of a column for which a condition holds, if there is one.
func (e *Extract) refuseFirst(ctx context.Context, c *typedColumn, condition, advice string) error {
	place, value, err := e.firstWhere(ctx, e.text(c.column), condition)
	if err != nil || place == "" {
		return err
	}
	return fmt.Errorf("%s: %.80q in column %q %s", place, value, cmp.Or(c.label, c.name), advice)
}
