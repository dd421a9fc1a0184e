package build

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"asof/internal/engine"
	"asof/internal/project/api"
)

func trinoAdapter() adapter {
	return adapter{
		title: "Trino", lacksTransactions: true,
		createTable: func(j *job) (before, after string) {
			if properties := j.tableProperties(); properties != "" {
				after = " with (" + properties + ")"
			}
			return "create table ", after
		},
		viewWords: func(j *job) string {
			if j.config.Get("view_security").Text() == "invoker" {
				return " security invoker"
			}
			return ""
		},
		keepsStored: func(j *job) bool {
			return j.node.Materialized() == "table" && j.config.Get("on_table_exists").Text() == "skip"
		},
		finishHistory: func(j *job) string {
			if properties := j.tableProperties(); properties != "" {
				return "alter table " + j.table() + " set properties " + properties
			}
			return ""
		},
		replacesAnyView: true, setsAside: true,
		lacksIndexes: true, constraints: []string{"not_null", "custom"}, granted: "granted on trino",
		keepsPromise: func(promised, built engine.Type) bool {
			return promised.Kind == built.Kind && (built.Kind == engine.Text || built.Kind == engine.Decimal || built.IsTime())
		},
		strategy: "append", deleteKeys: "delete where exists",
		seedTypes: map[string]string{"float8": "double", "timestamp": "timestamp(6)", "text": "varchar"},
		plainJSON: "json_format(%s)", onlyReading: onlyQueries,
	}
}

// tableProperties lists the config properties, whose values are SQL.
func (j *job) tableProperties() string {
	var pairs []string
	for _, field := range j.config.Get("properties").Fields() {
		pairs = append(pairs, api.Quote(field.Key)+" = "+field.Value.Text())
	}
	for _, shorthand := range [][2]string{{"file_format", "format"}, {"table_format", "type"}} {
		if value := j.config.Get(shorthand[0]).Text(); value != "" {
			pairs = append(pairs, shorthand[1]+" = "+j.session.Literal(value))
		}
	}
	return strings.Join(pairs, ", ")
}

// onlyQueries goes by the first word, since no query writes on Trino.
func onlyQueries(_ context.Context, _ engine.Session, sql string, run func() error) error {
	reads := regexp.MustCompile(`(?i)^[\s(]*(select|with|values|table|show|describe|set\s+(session|time))\b`)
	for _, statement := range engine.Split(sql + "\n;") {
		if !reads.MatchString(statement) {
			return errors.New("the statement writes, and this command only reads")
		}
	}
	return run()
}
