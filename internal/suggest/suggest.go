// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostListed = 20

// Nearest returns the known name closest to a misspelt one, if any is close.
func Nearest(wrong string, known []string) (string, bool) {
	best, least := "", len(wrong)/3+2
	for _, name := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); distance < least {
			best, least = name, distance
		}
	}
	return best, best != ""
}

// Hint ends a message about an unknown name with the nearest known name, or
// else with the known names.
func Hint(wrong string, known []string) string {
	if nearest, ok := Nearest(wrong, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > mostListed:
		return fmt.Sprintf("there are %s and %d more", strings.Join(known[:mostListed], ", "), len(known)-mostListed)
	default:
		return "there are " + strings.Join(known, ", ")
	}
}

// NearestHint ends a message with the nearest known name, where there are too many to list.
func NearestHint(wrong string, known []string) string {
	if nearest, ok := Nearest(wrong, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
