package web

import (
	"fmt"
	"strings"
	"unicode"

	"asof/internal/report"
)

// shortened also spells out the characters that would hide or reorder text. A download has all of it.
func shortened(text string) string { return report.Printable(report.Clipped(text, 400)) }

func grouped(number any) string { return report.Grouped(fmt.Sprint(number)) }

func counted(number any, noun string) string {
	if fmt.Sprint(number) != "1" {
		noun += "s"
	}
	return grouped(number) + " " + noun
}

// sentence makes one of a message. One that begins with a name keeps its spelling.
func sentence(message string) string {
	for _, opening := range []string{"there ", "this ", "that ", "the ", "cannot ", "give ", "choose ", "no ", "a ", "an ", "it "} {
		if strings.HasPrefix(message, opening) {
			message = string(unicode.ToUpper(rune(message[0]))) + message[1:]
		}
	}
	return strings.TrimSuffix(message, ".") + "."
}
