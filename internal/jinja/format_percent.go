package jinja

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
)

// percentFormat is the state of one format % operand.
type percentFormat struct {
	scanner
	operand starlark.Value
	unused  starlark.Tuple
}

func formatPercent(format string, operand starlark.Value) (starlark.Value, error) {
	f := percentFormat{scanner: scanner{format}, operand: operand, unused: starlark.Tuple{operand}}
	if tuple, ok := operand.(starlark.Tuple); ok {
		f.unused = tuple
	}
	var result strings.Builder
	for {
		literal, rest, found := strings.Cut(f.rest, "%")
		result.WriteString(literal)
		if f.rest = rest; !found {
			break
		}
		text, err := f.conversion()
		if err != nil {
			return nil, err
		}
		if result.WriteString(text); result.Len() > maxTextBytes {
			return nil, errTextTooLong
		}
	}
	if _, isMapping := operand.(starlark.Mapping); len(f.unused) > 0 && !isMapping && operand.Type() != "list" {
		return nil, errors.New("the format has fewer fields than arguments")
	}
	return starlark.String(result.String()), nil
}

func (f *percentFormat) conversion() (string, error) {
	if f.oneOf("%") != 0 {
		return "%", nil
	}
	if f.oneOf("(") != 0 {
		var key string
		key, f.rest, _ = strings.Cut(f.rest, ")")
		value, err := findItem(f.operand, starlark.String(key))
		if value == nil {
			return "", errors.Join(fmt.Errorf("the format's arguments have no key %s", quote(key)), err)
		}
		f.unused = starlark.Tuple{value}
	}
	spec, err := f.spec()
	if err != nil {
		return "", err
	}
	value, err := f.nextArgument()
	if err != nil {
		return "", err
	}
	switch _, isText := value.(starlark.String); spec.verb {
	case 's', 'r', 'a':
		value, err = convertField(spec.verb, value)
		spec.verb, spec.fill = 's', " "
	case 'c':
		if isText {
			spec.verb = 's'
		}
	case 'd', 'i', 'u':
		if spec.verb = 'd'; value.Type() == "float" {
			value, err = starlark.NumberToInt(value)
		}
	}
	if err != nil {
		return "", err
	}
	if spec.align == 0 && spec.fill != "0" {
		spec.align = '>'
	}
	return spec.format(value)
}

func (f *percentFormat) spec() (spec formatSpec, err error) {
	flags := f.rest[:len(f.rest)-len(strings.TrimLeft(f.rest, "-+ #0"))]
	f.rest = f.rest[len(flags):]
	if spec.width, err = f.size(); err != nil {
		return spec, err
	}
	if strings.Contains(flags, "-") || spec.width < 0 {
		spec.align, spec.width = '<', max(spec.width, -spec.width)
	} else if strings.Contains(flags, "0") {
		spec.fill = "0"
	}
	if strings.Contains(flags, "+") {
		spec.sign = '+'
	} else if strings.Contains(flags, " ") {
		spec.sign = ' '
	}
	spec.alternate, spec.precision = strings.Contains(flags, "#"), -1
	if f.oneOf(".") != 0 {
		spec.precision, err = f.size()
	}
	f.oneOf("hlL")
	if spec.verb = f.oneOf("sracdiuoxXeEfFgG"); spec.verb == 0 {
		err = errors.New("a % in the format has no valid code after it; write %% for a percent sign")
	}
	return spec, err
}

func (f *percentFormat) size() (int, error) {
	if f.oneOf("*") == 0 {
		return f.number(), nil
	}
	value, err := f.nextArgument()
	if err != nil {
		return 0, err
	}
	return starlark.AsInt32(value)
}

func (f *percentFormat) nextArgument() (starlark.Value, error) {
	if len(f.unused) == 0 {
		return nil, errors.New("the format has more fields than arguments")
	}
	value := f.unused[0]
	f.unused = f.unused[1:]
	return value, nil
}
