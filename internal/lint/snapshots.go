package lint

import (
	"regexp"
	"slices"
	"strings"

	"asof/internal/history"
	"asof/internal/jinja"
	"asof/internal/lineage"
	"asof/internal/project"
	"asof/internal/project/document"
	"asof/internal/project/profile"
)

func (l *linter) checkSnapshotQuery(reading *lineage.Reading) {
	const advice = "a mistake in it stays in the history for good; snapshot each source as it is, and %s in a model"
	for _, s := range reading.Selects {
		if s.InExpression {
			continue
		}
		for _, source := range s.Sources {
			if source.Join != nil && !source.Join.Filters() {
				l.report(reading.Position(joinOffset(source.Join)), snapshotLogic, "the snapshot has a join, and "+advice, "join")
			}
		}
		if s.Aggregates() {
			at := max(reading.Statement.Clause(s.Query, "group").Start, s.Items[0].Start())
			l.report(reading.Position(at), snapshotLogic, "the snapshot aggregates, and "+advice, "aggregate")
		}
	}
}

func (l *linter) checkSnapshotConfig() {
	n := l.node
	schema := n.Relation.Place().Beside("")
	if slices.ContainsFunc(l.project.Nodes, func(model *project.Node) bool {
		place := model.Relation.Place()
		return model.Kind == project.Model && !model.IsEphemeral() &&
			strings.EqualFold(place.Database, schema.Database) && strings.EqualFold(place.Schema, schema.Schema)
	}) {
		at, _ := l.setting("target_schema", "schema")
		l.report(at, snapshotSchema, "%s stands among the models in %s, and is lost if that schema is dropped to rebuild them; give it a schema of its own",
			n.Name, schema.Schema)
	}
	if settings, err := n.HistorySettings(); err == nil && settings.Deletes == history.IgnoreDeletes {
		at, _ := l.setting("hard_deletes", "invalidate_hard_deletes")
		l.report(at, deletesIgnored, "a key that leaves the source stays current in %s for ever; "+
			"set hard_deletes to invalidate or, if none ever leaves, add the comment 'asof: ignore %s'", n.Name, deletesIgnored)
	}
	at, line := l.setting("target_schema")
	fixed := n.Config.Get("target_schema").Text()
	isLiteral := regexp.MustCompile(`target_schema['"]?\s*[=:]\s*['"]?` + regexp.QuoteMeta(fixed) + `['"]?\s*([,)}#]|$)`).MatchString(line)
	if fixed != "" && isLiteral && !strings.Contains(n.Code, "target.name") && mayShareDatabase(l.project.Target) {
		l.report(at, fixedSchema, "every target writes %s to the schema %s, so a run of %s changes the history of any other on its database; "+
			"set schema in place of target_schema", n.Name, fixed, l.project.Target.Name)
	}
}

// setting finds the line that sets the first of the keys that is set, or else the node's own.
func (l *linter) setting(keys ...string) (at jinja.Position, line string) {
	for _, key := range keys {
		if at = l.node.Config.Get(key).At(); at.File == "" {
			continue
		}
		// All that a call of config sets has the call's place.
		named, lines := regexp.MustCompile(`\b`+key+`['"]?\s*[=:]`), l.project.Lines(at.File)
		for i := at.Line - 1; i < len(lines); i++ {
			if named.MatchString(lines[i]) {
				at.Line = i + 1
				return at, strings.TrimSpace(lines[i])
			}
		}
		return at, ""
	}
	if l.node.Properties.Get("relation") != nil {
		return l.node.Properties.At(), ""
	}
	return l.node.At, ""
}

// mayShareDatabase reports a development target whose database another target has too. A server's only target
// counts, since each developer has a profile, and production's is kept elsewhere.
func mayShareDatabase(t *profile.Target) bool {
	if regexp.MustCompile(`(?i)^(prod|prd|live|release)|[-_](prod|prd|production)$`).MatchString(t.Name) {
		return false
	}
	profiles, _ := document.Read(t.File, t.File) // the target came from it
	outputs := profiles.Get(t.Profile, "outputs")
	database := func(output *document.Value) []string {
		return []string{output.Get("path").Text(), output.Get("host").Text(), output.Get("port").Text(), output.Get("dbname").Or(output.Get("database")).Text()}
	}
	others := outputs.Without(t.Name).Fields()
	return len(others) == 0 && t.Type != "duckdb" || slices.ContainsFunc(others, func(other document.Field) bool {
		return slices.Equal(database(other.Value), database(outputs.Get(t.Name)))
	})
}
