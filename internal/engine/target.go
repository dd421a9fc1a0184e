package engine

import (
	"regexp"
	"slices"
	"strings"
)

const quotedName = `"(?:[^"]|"")*"`

var (
	writes = regexp.MustCompile(`(?is)^\s*(?:/\*.*?\*/\s*)?(insert|delete|update|merge|truncate|alter|create|drop)\s+` +
		`(?:into\s+|from\s+|(?:or\s+replace\s+)?(?:temporary\s+)?table\s+(?:if\s+(?:not\s+)?exists\s+)?)?((?:` + quotedName + `|\w+|\.)+)`)
	// tableReference also matches what only looks like one within text or a comment, to pass over it.
	tableReference = regexp.MustCompile(`(?is)'[^']*'|--[^\n]*|/\*.*?\*/|\bdistinct\s+from\b|` +
		`\b((?:from|join|into|update|table|using)\s+)(` + quotedName + `(?:\.` + quotedName + `)*)|` + quotedName)
)

// Target tells what a statement does, and to which table. Both are empty if it writes to none.
// It and Redirect are for the engines that must rearrange a run's statements to make them atomic.
func Target(statement string) (verb, table string) {
	parts := writes.FindStringSubmatch(statement)
	if parts == nil || slices.Contains([]string{"schema", "view", "or", "materialized"}, strings.ToLower(parts[2])) {
		return "", ""
	}
	return strings.ToLower(parts[1]), parts[2]
}

// Redirect replaces each quoted name of a table in a statement.
func Redirect(statement string, to func(table string) string) string {
	return tableReference.ReplaceAllStringFunc(statement, func(match string) string {
		if parts := tableReference.FindStringSubmatch(match); parts[2] != "" {
			return parts[1] + to(parts[2])
		}
		return match
	})
}
