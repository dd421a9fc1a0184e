package source

import (
	"bytes"
	"slices"
)

// A header is looked for in this many records.
const headerSearch = 100

// header is the record that names the columns.
type header struct {
	separator rune
	// names has no unnamed columns at its end, but width counts them.
	names []string
	width int
	// lastLine is the line that the header ends on, and end the offset after it.
	lastLine int
	end      int64

	// known counts the expected names, and agreeing the later records of the same width.
	known, agreeing int
}

// findHeader tries each separator, and takes the one under which the file looks most like a table.
func findHeader(sample []byte, separators string, expected []string) (header, error) {
	wanted := map[string]bool{}
	for _, name := range expected {
		wanted[looseName(name)] = true
	}
	var best header
	for _, separator := range separators {
		if h := headerUnder(sample, separator, wanted); slices.Compare(h.merit(), best.merit()) > 0 {
			best = h
		}
	}
	if len(best.names) == 0 {
		return best, errEmptyFile
	}
	line := 0
	for text := range bytes.Lines(sample) {
		if line++; line > best.lastLine {
			break
		}
		best.end += int64(len(text))
	}
	return best, nil
}

func (h header) merit() []int {
	return []int{h.known, min(len(h.names), 2), h.agreeing, len(h.names)}
}

// headerUnder passes over titles: it takes the first record with the most
// expected names, and prefers one that is about as wide as the table.
func headerUnder(sample []byte, separator rune, wanted map[string]bool) header {
	var head []record
	widest := 0
	for r := range records(bytes.NewReader(sample), separator) {
		if filled := r.filled(); filled > 0 {
			head, widest = append(head, r), max(widest, filled)
		}
		if len(head) == headerSearch {
			break
		}
	}
	h, at, isWide := header{separator: separator, known: -1}, 0, false
	for i, r := range head {
		known := map[string]bool{}
		for _, cell := range r.cells {
			if len(cell) < 256 && wanted[looseName(cell)] {
				known[cell] = true
			}
		}
		if wide := 2*r.filled() > widest; len(known) > h.known || len(known) == h.known && wide && !isWide {
			h.known, at, isWide = len(known), i, wide
		}
		if isWide && h.known >= min(len(wanted), widest) {
			break // nothing later can do better
		}
	}
	if len(head) == 0 {
		return h
	}
	for _, cell := range head[at].cells[:head[at].reach()] {
		h.names = append(h.names, tidyName(cell))
	}
	h.width, h.lastLine = len(head[at].cells), head[at].lastLine
	body := head[at+1:]
	// Some programs end every row with a separator, but not the header.
	if len(body) > 1 && !slices.ContainsFunc(body, func(r record) bool { return len(r.cells) != h.width+1 || r.reach() > h.width }) {
		h.width++
	}
	for _, r := range body {
		if len(r.cells) == h.width {
			h.agreeing++
		}
	}
	return h
}
