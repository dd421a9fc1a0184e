package build

import (
	"context"
	"errors"
	"regexp"

	"asof/internal/engine"
)

func duckDBAdapter() adapter {
	return adapter{
		title: "DuckDB",
		materializations: map[string]materialization{
			"external": {check: (*job).checkExternal, build: (*job).buildExternal, macros: externalMacros},
		},
		replacesAnyView: true, cascade: " cascade",
		keepsPromise: areBothDecimal,
		strategy:     "delete+insert", deleteKeys: "delete using", extendsMerge: true,
		readsSeeds: true, plainJSON: "json(%s)", onlyReading: writingNoFile,
	}
}

// areBothDecimal is for a contract that leaves the digits open.
func areBothDecimal(promised, built engine.Type) bool {
	return promised.Kind == engine.Decimal && built.Kind == engine.Decimal
}

// writingNoFile is enough, because the database is open for reading alone.
func writingNoFile(_ context.Context, _ engine.Session, sql string, run func() error) error {
	if regexp.MustCompile(`(?ims)(^|;)\s*(copy\b.*\bto\s+'|export\s+database\b)`).MatchString(sql) {
		return errors.New("the statement writes a file, and this command only reads")
	}
	return run()
}
