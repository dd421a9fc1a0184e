package source

import (
	"bytes"
	"slices"
	"strings"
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
func findHeader(sample []byte, separators string, expected Expected) (header, error) {
	var best header
	for _, separator := range separators {
		if h := headerUnder(sample, separator, expected); slices.Compare(h.merit(), best.merit()) > 0 {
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

// headerUnder passes over titles, and never over rows: it takes the first record that has
// the key and looks like a header. Failing that, the one that comes nearest to it.
func headerUnder(sample []byte, separator rune, expected Expected) header {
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
	h, at := header{separator: separator}, 0
	if len(head) == 0 {
		return h
	}
	key, all := looseNames(expected.Key), looseNames(slices.Concat(expected.Key, expected.Stored))
	var best []int
	for i, r := range head {
		cells, known := looseNames(r.cells), 0
		var hasKey, looksRight int
		for name := range cells {
			if all[name] {
				known++
			}
			if key[name] {
				hasKey = 1
			}
		}
		isLabel := func(cell string) bool {
			return strings.HasSuffix(strings.TrimSpace(cell), ":") && !all[looseName(cell)]
		}
		if isWide := 2*r.filled() > widest || known > 1 && 2*known > r.filled(); isWide && !slices.ContainsFunc(r.cells, isLabel) {
			looksRight = 1
		}
		if merit := []int{hasKey, min(known, 1), looksRight}; slices.Compare(merit, best) > 0 {
			best, at, h.known = merit, i, known
		}
		if looksRight == 1 && (hasKey == 1 || len(all) == 0) {
			break
		}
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

func looseNames(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[looseName(name[:min(len(name), 256)])] = true
	}
	delete(set, "")
	return set
}
