package build

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// seedType is a type that dbt may find for a seed's column.
type seedType struct {
	sql string
	// read returns a cell as the engine reads it, if the cell is of this type.
	read func(cell string) (string, bool)
}

// value spells a cell that is of this type, perhaps between spaces.
func (t seedType) value(cell string) string {
	value, fits := t.read(cell)
	if !fits {
		value, _ = t.read(strings.TrimSpace(cell))
	}
	return value
}

// seedTypes are in dbt's order: a column has the first that fits all its cells.
func seedTypes() []seedType {
	return []seedType{
		{"integer", wholeNumber(math.MaxInt32)},
		{"bigint", wholeNumber(math.MaxInt64)}, // where dbt would fail to load an integer
		{"float8", number},
		{"date", timeIn("2006-1-2")},
		{"timestamp", timeIn("2006-1-2 15:4:5")},
		{"timestamp", isoTime},
		{"boolean", func(cell string) (string, bool) {
			return cell, strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
		}},
	}
}

func textType(sql string) seedType {
	return seedType{sql, func(cell string) (string, bool) { return cell, true }}
}

func isNullCell(cell string) bool {
	cell = strings.TrimSpace(cell)
	return cell == "" || strings.EqualFold(cell, "null")
}

func (s *seedFile) inferType(column int) seedType {
candidates:
	for _, candidate := range seedTypes() {
		for _, row := range s.rows {
			if _, fits := candidate.read(strings.TrimSpace(row[column])); !fits && !isNullCell(row[column]) {
				continue candidates
			}
		}
		return candidate
	}
	return textType("text")
}

// number allows for the signs that dbt strips: 1,000, $5 and 5%.
func number(cell string) (string, bool) {
	digits, negative := strings.CutPrefix(strings.Trim(cell, "%"), "-")
	digits = strings.ReplaceAll(strings.Trim(digits, "؋$ƒ៛¥₡₱£€¢﷼₪₩₭₮₦฿₤₫ "), ",", "")
	if negative {
		digits = "-" + digits
	}
	digits = strings.ReplaceAll(digits, "_", "")
	_, err := strconv.ParseFloat(digits, 64)
	return digits, err == nil && !strings.ContainsAny(digits, "xX")
}

// wholeNumber goes by value, so 2.0 is one.
func wholeNumber(largest float64) func(string) (string, bool) {
	return func(cell string) (string, bool) {
		digits, ok := number(cell)
		value, _ := strconv.ParseFloat(digits, 64)
		if !ok || value != math.Trunc(value) || value < -largest-1 || value > largest {
			return digits, false
		}
		if plain, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return strconv.FormatInt(plain, 10), true
		}
		exact, _ := new(big.Rat).SetString(digits)
		if exact == nil || !exact.IsInt() {
			return digits, false
		}
		return exact.Num().String(), true
	}
}

func timeIn(layout string) func(string) (string, bool) {
	return func(cell string) (string, bool) {
		_, err := time.Parse(layout, cell)
		return cell, err == nil && !strings.ContainsAny(cell, ".,") // Go takes a fraction that no layout asks for
	}
}

func isoTime(cell string) (string, bool) {
	if !strings.Contains(cell, "T") {
		return cell, false
	}
	for _, clock := range []string{"15:04:05", "15:04", "15"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if read, err := time.Parse("2006-01-02T"+clock+offset, cell); err == nil && offset == "" {
				return read.Format("2006-01-02 15:04:05.999999"), true
			} else if err == nil {
				return read.Format("2006-01-02 15:04:05.999999-07:00"), true
			}
		}
	}
	return cell, false
}
