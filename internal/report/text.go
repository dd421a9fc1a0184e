package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Printable spells out the characters that a terminal would obey.
func Printable(text string) string {
	if isPlainASCII(text) || !strings.ContainsFunc(text, isControl) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if isControl(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// PrintableLines is Printable for a text that may have several lines.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Elapsed words the time that some work took.
func Elapsed(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// Span words a length of time by its largest unit, and the next if that says much.
func Span(seconds int64) string {
	units := []struct {
		name    string
		seconds int64
	}{{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}}
	for i, unit := range units {
		count := seconds / unit.seconds
		if count == 0 {
			continue
		}
		words := Counted(count, unit.name)
		if count < 10 && i+1 < len(units) {
			if rest := seconds % unit.seconds / units[i+1].seconds; rest > 0 {
				words += " " + Counted(rest, units[i+1].name)
			}
		}
		return words
	}
	return "under a second"
}

// Counted puts a number before a noun with a regular plural.
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Many is Counted for a number that may be long.
func Many(n int64, noun string) string {
	number, noun, _ := strings.Cut(Counted(n, noun), " ")
	return Grouped(number) + " " + noun
}

// Clipped keeps at most so many letters of a text.
func Clipped(text string, letters int) string {
	if all := []rune(text); len(all) > letters {
		return string(all[:letters]) + "…"
	}
	return text
}
