package pymodules

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

var errTextTooLong = errors.New("the result of the substitution is longer than the limit of 64 MiB")

type match struct {
	jinja.Opaque
	pattern *pattern
	found   *regexp2.Match
}

func (m *match) Type() string { return "Match" }

func (m *match) String() string {
	return fmt.Sprintf("<re.Match object; span=%s, match=%s>", m.span(0), jinja.Repr(m.group(0, nil)))
}

// group gives absent for a group that took no part in the match.
func (m *match) group(number int, absent starlark.Value) starlark.Value {
	if group := m.found.GroupByNumber(number); len(group.Captures) > 0 {
		return starlark.String(group.String())
	}
	return absent
}

func (m *match) groups(absent starlark.Value) (groups starlark.Tuple) {
	for number := 1; number < m.found.GroupCount(); number++ {
		groups = append(groups, m.group(number, absent))
	}
	return groups
}

func (m *match) span(number int) starlark.Tuple {
	start, end := -1, -1
	if group := m.found.GroupByNumber(number); len(group.Captures) > 0 {
		start, end = group.RuneIndex, group.RuneIndex+group.RuneLength
	}
	return starlark.Tuple{starlark.MakeInt(start), starlark.MakeInt(end)}
}

// groupNumber takes a group's name, or its number as text.
func (m *match) groupNumber(name string) (int, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		number = m.pattern.compiled.GroupNumberFromName(name)
	}
	if number < 0 || m.found.GroupByNumber(number) == nil || name == "" {
		return 0, fmt.Errorf("the pattern has no group '%s'", name)
	}
	return number, nil
}

// Get is match[group].
func (m *match) Get(key starlark.Value) (starlark.Value, bool, error) {
	number, err := m.groupNumber(jinja.Str(key))
	return m.group(number, starlark.None), err == nil, nil
}

func (m *match) Attr(name string) (starlark.Value, error) {
	switch name {
	case "group":
		return jinja.NewFunction(name, m.selectGroups), nil
	case "groups", "groupdict":
		return jinja.NewFunction(name, m.allGroups), nil
	case "start", "end", "span":
		return jinja.NewFunction(name, m.locate), nil
	case "expand":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			var template string
			if err := call.Unpack("template", &template); err != nil {
				return nil, err
			}
			text, err := m.expand(template)
			return starlark.String(text), err
		}), nil
	}
	return nil, nil
}

func (m *match) selectGroups(call jinja.Call) (starlark.Value, error) {
	var selected starlark.Tuple
	for _, key := range call.Args {
		number, err := m.groupNumber(jinja.Str(key))
		if err != nil {
			return nil, err
		}
		selected = append(selected, m.group(number, starlark.None))
	}
	switch len(selected) {
	case 0:
		return m.group(0, nil), nil
	case 1:
		return selected[0], nil
	}
	return selected, nil
}

func (m *match) allGroups(call jinja.Call) (starlark.Value, error) {
	var absent starlark.Value = starlark.None
	if err := call.Unpack("default?", &absent); err != nil || call.Name == "groups" {
		return m.groups(absent), err
	}
	named := new(starlark.Dict)
	for _, name := range m.pattern.compiled.GetGroupNames() {
		if _, err := strconv.Atoi(name); err == nil || name == "" {
			continue
		}
		if err := named.SetKey(starlark.String(name), m.group(m.pattern.compiled.GroupNumberFromName(name), absent)); err != nil {
			return nil, err
		}
	}
	return named, nil
}

func (m *match) locate(call jinja.Call) (starlark.Value, error) {
	var key starlark.Value = starlark.MakeInt(0)
	if err := call.Unpack("group?", &key); err != nil {
		return nil, err
	}
	number, err := m.groupNumber(jinja.Str(key))
	switch call.Name {
	case "start":
		return m.span(number)[0], err
	case "end":
		return m.span(number)[1], err
	}
	return m.span(number), err
}

// expand fills in \1, \g<name> and the control escapes of a replacement.
func (m *match) expand(template string) (string, error) {
	var out strings.Builder
	for out.Len() <= maxTextBytes {
		literal, rest, found := strings.Cut(template, `\`)
		if out.WriteString(literal); !found {
			return out.String(), nil
		}
		var name string
		switch digits := min(2, len(rest)-len(strings.TrimLeft(rest, "0123456789"))); {
		case rest == "":
			return "", errors.New("the replacement ends with a backslash")
		case digits > 0:
			name, template = rest[:digits], rest[digits:]
		case strings.HasPrefix(rest, "g<"):
			name, template, _ = strings.Cut(rest[2:], ">")
		default:
			if control := strings.IndexByte(`abfnrtv\`, rest[0]); control >= 0 {
				out.WriteByte("\a\b\f\n\r\t\v\\"[control])
			} else {
				out.WriteString(`\` + rest[:1])
			}
			template = rest[1:]
			continue
		}
		number, err := m.groupNumber(name)
		if err != nil {
			return "", err
		}
		out.WriteString(jinja.Str(m.group(number, starlark.String(""))))
	}
	return "", errTextTooLong
}
