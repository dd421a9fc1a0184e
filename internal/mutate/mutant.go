package mutate

import (
	"strings"

	"asof/internal/jinja"
	"asof/internal/lineage"
	"asof/internal/project"
)

// Mutant is a model with one break.
type Mutant struct {
	Model *project.Node
	Break
	At jinja.Position
	// Diff has the lines of the compiled SQL that change, before and after.
	Diff string
	// ordinal tells apart the breaks of one name in what one macro call gives.
	ordinal int
	change  change
	// template is the model's code under dbt.
	template string
}

func mutantsOf(reading *lineage.Reading) (mutants []Mutant) {
	type place struct {
		name string
		at   jinja.Position
	}
	before := map[place]int{}
	for _, c := range changes(reading) {
		at := reading.Position(c.edits[0].Start)
		mutants = append(mutants, Mutant{Model: reading.Node, Break: c.Break, At: at, Diff: diff(reading.SQL, c), ordinal: before[place{c.Name, at}], change: c})
		before[place{c.Name, at}]++
	}
	return mutants
}

// applyTo breaks another rendering of the model in the same place. A unit test has its own, with other
// tables and overrides, and one that leaves the place out is rightly blind to the break.
func (m Mutant) applyTo(reading *lineage.Reading) string {
	sql := reading.SQL
	for _, other := range mutantsOf(reading) {
		if other.Name == m.Name && other.At == m.At && other.ordinal <= m.ordinal {
			sql = other.change.applyTo(reading.SQL)
		}
	}
	return sql
}

func diff(sql string, c change) string {
	start := strings.LastIndexByte(sql[:c.edits[0].Start], '\n') + 1
	_, after, _ := strings.Cut(sql[c.edits[len(c.edits)-1].End:], "\n")
	var text strings.Builder
	for i, side := range []string{sql, c.applyTo(sql)} {
		for line := range strings.Lines(side[start : len(side)-len(after)]) {
			if line = strings.TrimSpace(line); line != "" {
				text.WriteString([]string{"- ", "+ "}[i] + line + "\n")
			}
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}
