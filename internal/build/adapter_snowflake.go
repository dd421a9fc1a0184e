package build

import (
	"context"
	"errors"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/snowflake"
)

func snowflakeAdapter() adapter {
	copyGrants := func(j *job) string {
		if j.config.Get("copy_grants").Bool(false) {
			return " copy grants"
		}
		return ""
	}
	return adapter{
		title: "Snowflake", lacksTransactions: true, setUp: (*job).useSnowflakeSettings,
		createTable: func(j *job) (before, after string) {
			if j.config.Get("transient").Bool(j.node.Materialized() != "seed") {
				return "create or replace transient table ", copyGrants(j)
			}
			return "create or replace table ", copyGrants(j)
		},
		viewKind: func(j *job) string {
			if j.config.Get("secure").Bool(false) {
				return "secure "
			}
			return ""
		},
		viewWords: copyGrants, finishTable: (*job).clustering, finishHistory: (*job).clustering,
		replacesAnyView: true, replacesAnyTable: true,
		lacksIndexes: true, constraints: []string{"not_null", "unique", "primary_key", "foreign_key", "custom"},
		granted: "granted on snowflake", grantsSingly: true,
		keepsPromise: func(promised, built engine.Type) bool {
			word := func(t engine.Type) string { return strings.Split(t.Name, "(")[0] }
			return word(promised) == word(built)
		},
		strategy: "merge", deleteKeys: "delete in", mayMatchNulls: true, lengthensTexts: true,
		seedTypes: map[string]string{"timestamp": "timestamp_ntz"}, foldsSeedColumns: true,
		plainJSON: "%s",
		onlyReading: func(_ context.Context, _ engine.Session, sql string, run func() error) error {
			if !snowflake.OnlyReads(sql) {
				return errors.New("the statement writes, and this command only reads")
			}
			return run()
		},
	}
}

// useSnowflakeSettings refuses the configs without which a relation would be another thing, or less protected.
func (j *job) useSnowflakeSettings(ctx context.Context) error {
	for key := range strings.FieldsSeq("table_format catalog catalog_name external_volume row_access_policy table_tag") {
		if value := j.config.Get(key); value.Text() != "" && !strings.EqualFold(value.Text(), "default") {
			return value.Errorf("asof cannot follow %s on Snowflake; build this one with dbt", key)
		}
	}
	return snowflake.Use(ctx, j.session, j.config.Get("query_tag").Text(), j.config.Get("snowflake_warehouse").Text())
}

func (j *job) clustering() string {
	keys := j.config.Get("cluster_by").Texts()
	if len(keys) == 0 {
		return ""
	}
	statements := "alter table " + j.table() + " cluster by " + inParentheses(keys)
	if j.config.Get("automatic_clustering").Bool(false) {
		statements += ";\nalter table " + j.table() + " resume recluster"
	}
	return statements
}
