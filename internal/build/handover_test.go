package build_test

import (
	"fmt"
	"strings"
	"testing"

	"asof/internal/build"
	"asof/internal/history"
	"asof/internal/project"
)

func TestHandover(t *testing.T) {
	needDbt(t)
	onEachEngine(t, testHandover)
}

func testHandover(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
	// takeTurns has a letter for each monthly extract: d for dbt, a for asof.
	takeTurns := func(t *testing.T, turns string) string {
		s := newSandbox(t, "handover.txtar")
		for i, turn := range turns {
			month := fmt.Sprintf("2026-%02d-01", i+1)
			if turn == 'd' {
				s.dbt("snapshot", "--vars", fmt.Sprintf("{month: '%s', macros: clock}", month))
				continue
			}
			at, err := history.ParseMoment(month)
			s.must(err)
			s.asof(fmt.Sprintf("{month: '%s'}", month), build.Options{At: at}, project.Snapshot)
		}
		return s.dump()
	}
	alone := takeTurns(t, "dddddd")
	if !strings.Contains(alone, "2026-06-01 00:00:00") {
		t.Fatalf("dbt did not use the fixed clock:\n%s", alone)
	}
	for _, turns := range []string{"dadada", "adadad", "aaaaaa"} {
		t.Run(turns, func(t *testing.T) {
			t.Parallel()
			assertSameDump(t, takeTurns(t, turns), alone)
		})
	}
}
