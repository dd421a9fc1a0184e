package pymodules

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

const (
	matchTimeout = 2 * time.Second
	maxMatches   = 1 << 20
)

type pattern struct {
	jinja.Opaque
	source   string
	flags    int
	compiled *regexp2.Regexp
}

func patternOf(source starlark.Value, flags int) (*pattern, error) {
	switch source := source.(type) {
	case *pattern:
		return source, nil
	case starlark.String:
		return compile(string(source), flags)
	}
	return nil, fmt.Errorf("a pattern must be a string, not %s", source.Type())
}

func compile(source string, flags int) (*pattern, error) {
	options := regexp2.None
	for flag, option := range map[int]regexp2.RegexOptions{
		flagIgnoreCase: regexp2.IgnoreCase, flagMultiline: regexp2.Multiline,
		flagDotAll: regexp2.Singleline, flagVerbose: regexp2.IgnorePatternWhitespace,
	} {
		if flags&flag != 0 {
			options |= option
		}
	}
	compiled, err := regexp2.Compile(translate(source), options, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %w", err)
	}
	compiled.MatchTimeout = matchTimeout
	return &pattern{source: source, flags: flags, compiled: compiled}, nil
}

// translate respells what Python writes differently from .NET, whose syntax the library reads.
func translate(source string) string {
	var out strings.Builder
	for classStart := -1; source != ""; {
		take, write := 1, source[:1]
		switch inClass := classStart >= 0; {
		case strings.HasPrefix(source, `\Z`):
			take, write = 2, `\z`
		case strings.HasPrefix(source, `\_`):
			take, write = 2, "_"
		case source[0] == '\\' && len(source) > 1:
			take, write = 2, source[:2]
		case inClass && source[0] == '[':
			write = `\[`
		case inClass && source[0] == ']' && out.Len() > classStart:
			classStart = -1
		case inClass:
		case strings.HasPrefix(source, "[^"):
			take, write, classStart = 2, "[^", out.Len()+2
		case source[0] == '[':
			classStart = out.Len() + 1
		case strings.HasPrefix(source, "(?P<"):
			take, write = 4, "(?<"
		case strings.HasPrefix(source, "(?P=") && strings.Contains(source, ")"):
			take = strings.Index(source, ")") + 1
			write = `\k<` + source[4:take-1] + ">"
		case strings.HasPrefix(source, "{,"):
			if rest := strings.TrimLeft(source[2:], "0123456789"); strings.HasPrefix(rest, "}") {
				write = "{0"
			}
		}
		out.WriteString(write)
		source = source[take:]
	}
	return out.String()
}

// anchored matches only at the start of the text, and if whole, only up to its end.
func (p *pattern) anchored(whole bool) (*pattern, error) {
	closer := "(?x)\n)" // the line end closes a verbose pattern's last comment, and means nothing otherwise
	if whole {
		closer += `\Z`
	}
	return compile(`\A(?:`+p.source+closer, p.flags)
}

// find returns up to limit matches, or all of them if it is zero.
func (p *pattern) find(text string, limit int) (matches []*match, err error) {
	deadline := time.Now().Add(matchTimeout)
	found, err := p.compiled.FindStringMatch(text)
	for ; found != nil && limit >= 0; found, err = p.compiled.FindNextMatch(found) {
		if matches = append(matches, &match{pattern: p, found: found}); len(matches) == limit {
			break
		}
		if len(matches) > maxMatches || time.Now().After(deadline) {
			return nil, errors.New("the regular expression matches too often")
		}
	}
	if err != nil { // the library's message would quote the whole text
		return nil, fmt.Errorf("the regular expression %s backtracks too much", jinja.Repr(starlark.String(p.source)))
	}
	return matches, nil
}

func (p *pattern) Type() string   { return "Pattern" }
func (p *pattern) String() string { return "re.compile(" + jinja.Repr(starlark.String(p.source)) + ")" }

func (p *pattern) Attr(name string) (starlark.Value, error) {
	switch name {
	case "pattern":
		return starlark.String(p.source), nil
	case "groups":
		return starlark.MakeInt(len(p.compiled.GetGroupNumbers()) - 1), nil
	}
	return reFunction(name, p).named(name), nil
}
