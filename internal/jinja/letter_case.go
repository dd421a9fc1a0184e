package jinja

import (
	"strings"
	"unicode"
)

func caseConversion(name string) func(string) string {
	switch name {
	case "lower":
		return strings.ToLower
	case "upper":
		return toUpper
	case "casefold":
		return func(text string) string { return strings.ToLower(toUpper(text)) }
	case "capitalize":
		return func(text string) string { return capitalizeAfter(text, func(rune) bool { return false }) }
	case "title":
		return toTitle
	case "swapcase":
		return func(text string) string { return strings.Map(swapCase, text) }
	}
	return nil
}

// toUpper adds the one common letter whose capital is two letters.
func toUpper(text string) string { return strings.ReplaceAll(strings.ToUpper(text), "ß", "SS") }

func toTitle(text string) string {
	return capitalizeAfter(text, func(c rune) bool { return !isCased(c) })
}

func isCased(c rune) bool { return unicode.IsLower(c) || unicode.IsUpper(c) || unicode.IsTitle(c) }

func swapCase(c rune) rune {
	if unicode.IsUpper(c) {
		return unicode.ToLower(c)
	}
	return unicode.ToUpper(c)
}

// capitalizeAfter puts the first letter and each one after a boundary in title case, and the others in lower case.
func capitalizeAfter(text string, isBoundary func(rune) bool) string {
	convert := unicode.ToTitle
	return strings.Map(func(c rune) rune {
		converted := convert(c)
		if convert = unicode.ToLower; isBoundary(c) {
			convert = unicode.ToTitle
		}
		return converted
	}, text)
}

func textPredicate(name string) func(string) bool {
	switch name {
	case "isalpha":
		return madeOf(unicode.IsLetter)
	case "isalnum":
		return madeOf(func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) })
	case "isdigit", "isdecimal":
		return madeOf(unicode.IsDigit)
	case "isnumeric":
		return madeOf(unicode.IsNumber)
	case "isspace":
		return madeOf(isSpace)
	case "isascii":
		return isASCII
	case "isprintable":
		return func(text string) bool { return text == "" || madeOf(unicode.IsPrint)(text) }
	case "isidentifier":
		return func(text string) bool { return text != "" && nameLength(text) == len(text) }
	case "islower":
		return unchangedBy(strings.ToLower)
	case "isupper":
		return unchangedBy(toUpper)
	case "istitle":
		return unchangedBy(toTitle)
	}
	return nil
}

func madeOf(class func(rune) bool) func(string) bool {
	return func(text string) bool { return text != "" && strings.TrimLeftFunc(text, class) == "" }
}

func unchangedBy(convert func(string) string) func(string) bool {
	return func(text string) bool { return strings.ContainsFunc(text, isCased) && convert(text) == text }
}
