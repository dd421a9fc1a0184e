package jinja

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

type wrapper struct {
	width                     int
	breakLongWords, atHyphens Flag
}

func wordWrapFilter(call Call, text string) (starlark.Value, error) {
	w, lineEnd := wrapper{width: 79, breakLongWords: true, atHyphens: true}, "\n"
	err := call.Unpack("width?", &w.width, "break_long_words?", &w.breakLongWords, "wrapstring??", &lineEnd, "break_on_hyphens?", &w.atHyphens)
	if err != nil {
		return nil, err
	}
	if w.width <= 0 {
		return nil, errors.New("wordwrap's width must be positive")
	}
	if len(text) > maxItems {
		return nil, errTooManyItems
	}
	var lines []string
	for _, paragraph := range splitLines(text, false) {
		wrapped := w.wrap(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return join(lineEnd, stringValues(lines))
}

// chunks cuts a paragraph wherever a line may end: around spaces, and after a hyphen inside a word.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	lettersAt := func(i int) bool {
		return i >= 0 && i+1 < len(text) && unicode.IsLetter(text[i]) && unicode.IsLetter(text[i+1])
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isSpace(text[i]) != isSpace(text[i-1]) || bool(w.atHyphens) && text[i-1] == '-' && lettersAt(i-3) && lettersAt(i) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isSpace(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line []rune
		for len(chunks) > 0 && (len(line)+len(chunks[0]) <= w.width || len(line) == 0 && !w.breakLongWords) {
			line, chunks = append(line, chunks[0]...), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width && w.breakLongWords {
			room := w.width - len(line)
			line, chunks[0] = slices.Concat(line, chunks[0][:room]), chunks[0][room:]
		}
		if text := strings.TrimRightFunc(string(line), isSpace); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}
