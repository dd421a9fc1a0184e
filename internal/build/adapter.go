package build

import (
	"context"

	"asof/internal/engine"
	"asof/internal/engine/snowflake"
	"asof/internal/engine/trino"
	"asof/internal/project/api"
)

// adapter is how models, seeds and tests are built on an engine, where dbt's adapters
// differ. Each engine has a file that fills one in. Its strings are SQL.
type adapter struct {
	// title is the engine's name in messages.
	title string
	// materializations are those that not every engine has.
	materializations map[string]materialization
	// hasOneDatabase is set if a connection reaches no other, and longestName if longer names are cut short.
	hasOneDatabase bool
	longestName    int
	// lacksTransactions is set if each statement commits by itself.
	lacksTransactions bool
	// setUp gives a new session the node's settings. It may be nil.
	setUp func(*job, context.Context) error

	// createTable gives the words before and after a new table's name and columns. It may be nil.
	createTable func(*job) (before, after string)
	// viewWords stand after a new view's name, and finishHistory follows a history's first run. Both may be nil.
	viewWords, finishHistory func(*job) string
	// viewKind stands before the word view, and finishTable follows the building of a table. Both may be nil.
	viewKind, finishTable func(*job) string
	// keepsStored tells a table that is not to be built again. It may be nil.
	keepsStored func(*job) bool
	// replacesAnyView is set if "create or replace view" takes a query with other columns, and
	// replacesAnyTable if the words of createTable replace one.
	replacesAnyView, replacesAnyTable bool
	// setsAside is set if the old relation is renamed, and dropped only after the commit.
	setsAside bool
	// cascade ends a statement that drops, and awaitTurn comes before one that may drop views.
	cascade, awaitTurn string
	// checkDrop refuses to drop what would take a history along. It may be nil.
	checkDrop func(*job, context.Context, api.Relation) error

	// indexMethod is the usual one, where there are several.
	indexMethod  string
	lacksIndexes bool
	// constraints are the types that the engine has, unless it has all.
	constraints []string
	// granted is the template that lists a table's grants. It is empty if there are no users.
	granted string
	// grantsSingly is set if a statement takes one grantee.
	grantsSingly bool
	// keepsPromise tells the types that differ in name, and that a contract takes for the same.
	keepsPromise func(promised, built engine.Type) bool

	// strategy is the default of incremental_strategy, and deleteKeys the template of delete+insert's first half.
	strategy, deleteKeys string
	// extendsMerge is set if a merge takes conditions, expressions, and a model that has lost columns.
	extendsMerge bool
	// mayMatchNulls is set if the flag enable_truthy_nulls_equals_macro bears on a merge.
	mayMatchNulls bool
	// lengthensTexts is set if a stored text gets more room whatever on_schema_change says.
	lengthensTexts bool
	// dependentsAreViews is set if Session.Dependents gives views, which dbt drops with a column that it retypes.
	dependentsAreViews bool

	// readsSeeds is set if the engine can read a seed's file itself.
	readsSeeds bool
	// foldsSeedColumns is set if quote_columns is off by default.
	foldsSeedColumns bool
	// seedTypes respells the types that a seed's cells may be found to have.
	seedTypes map[string]string
	// plainJSON is the format that respells a JSON value, so that equal ones are spelt alike.
	plainJSON string
	// onlyReading runs a user's statements so that they cannot write.
	onlyReading func(ctx context.Context, session engine.Session, sql string, run func() error) error
}

// adapterFor takes a target's type. With one that asof has no engine for, nothing is ever built.
func adapterFor(target string) adapter {
	switch target {
	case snowflake.Name:
		return snowflakeAdapter()
	case trino.Name:
		return trinoAdapter()
	case api.Postgres:
		return postgresAdapter()
	default:
		return duckDBAdapter()
	}
}

func onlyReading(ctx context.Context, session engine.Session, sql string, run func() error) error {
	return adapterFor(session.Name()).onlyReading(ctx, session, sql, run)
}
