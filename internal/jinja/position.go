package jinja

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position is a place in a file. Lines and columns count from 1, and columns count code points.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// source is a template's text with the place where it begins.
type source struct {
	start Position
	text  string
}

// newSource normalises line ends and drops one final newline, as Jinja does.
func newSource(start Position, text string) *source {
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return &source{start: start, text: strings.TrimSuffix(text, "\n")}
}

// site is a byte offset in a source. Lines are only counted when someone asks.
type site struct {
	source *source
	offset int
}

func (s site) position() Position {
	if s.source == nil {
		return Position{}
	}
	position, before := s.source.start, s.source.text[:s.offset]
	if lineStart := strings.LastIndexByte(before, '\n') + 1; lineStart > 0 {
		position.Line += strings.Count(before, "\n")
		position.Column, before = 1, before[lineStart:]
	}
	position.Column += utf8.RuneCountInString(before)
	return position
}
