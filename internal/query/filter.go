package query

import (
	"cmp"
	"regexp"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
)

// filter turns what a reader types above a column into a condition:
//
//	text         a cell that holds the text, in any letter case; in a column of numbers, that number
//	=text !=text a cell that is, or is not, just that; with no text, an empty cell
//	>x >=x <x <=x a number or a time
func (h *History) filter(column engine.Column, typed string) (string, error) {
	cell, isOrdered := h.cell(column), column.Type.IsNumber() || column.Type.IsTime()
	operator, value := cutOperator(strings.TrimSpace(typed), isOrdered)
	compare := func(left, right string) string {
		if operator == "!=" {
			return left + " is distinct from " + right
		}
		return left + " " + cmp.Or(operator, "=") + " " + right
	}
	switch {
	case value == "" && (operator == "=" || operator == "!="):
		return compare("coalesce("+asText(cell)+", '')", "''"), nil
	case value == "":
		return "true", nil
	case column.Type.IsNumber():
		if !regexp.MustCompile(`^-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?$`).MatchString(value) {
			return "", wrongCallf("%s holds numbers, and %q is none; filter it as in 100, >1,000 or <=9.5", column.Name, value)
		}
		return compare(cell, strings.ReplaceAll(value, ",", "")), nil
	case operator == "":
		return h.holds(cell, value), nil
	case column.Type.IsTime():
		moment, err := history.ParseMoment(value)
		if err != nil {
			return "", wrongCallf("%s: %w", column.Name, err)
		}
		return compare(h.session.Convert(cell, column.Type, engine.TimestampType()), timestamp(h.session, h.Resolve(moment))), nil
	default:
		return compare("lower("+asText(cell)+")", h.lowered(value)), nil
	}
}

func cutOperator(typed string, isOrdered bool) (operator, value string) {
	operators := []string{"!=", "="}
	if isOrdered {
		operators = append(operators, ">=", "<=", ">", "<")
	}
	for _, operator := range operators {
		if value, found := strings.CutPrefix(typed, operator); found {
			return operator, strings.TrimSpace(value)
		}
	}
	return "", typed
}

// anyHolds passes over the columns whose type cannot spell the text.
func (h *History) anyHolds(columns []engine.Column, text string) string {
	conditions := []string{"false"}
	for _, column := range columns {
		isFigures := column.Type.IsNumber() || column.Type.IsTime()
		if column.Type.Kind != engine.Boolean && (!isFigures || strings.Trim(text, "0123456789-+.: ") == "") {
			conditions = append(conditions, h.holds(h.cell(column), text))
		}
	}
	return strings.Join(conditions, " or ")
}

func (h *History) holds(value, text string) string {
	return "position(" + h.lowered(text) + " in lower(" + asText(value) + ")) > 0"
}

func (h *History) lowered(text string) string {
	return "lower(" + h.session.Literal(strings.ToValidUTF8(text, "\uFFFD")) + ")"
}

func (h *History) cell(column engine.Column) string { return "t." + h.session.Quote(column.Name) }
