package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"asof/dbt"
	"asof/internal/engine"
)

// The columns that the package's macros add.
const (
	surrogateKey = "surrogate_key"
	validFrom    = "valid_from"
	asofMatch    = "asof_match"
	isStretched  = "is_stretched"
	miniKey      = "mini_key"
)

func dimensionColumns() []string {
	return []string{validFrom, "valid_to", "is_current", "version_number", isStretched}
}

// macro parses the package when it is first needed, which for most questions is never.
func (h *History) macro(name string, arguments dbt.Arguments) (_ string, err error) {
	if h.macros == nil {
		if h.macros, err = dbt.NewRenderer(h.session.Name()); err != nil {
			return "", err
		}
	}
	return h.macros.SQL(name, arguments)
}

// arguments tell a macro how to read the history, and are followed by more.
func (h *History) arguments(more dbt.Arguments) dbt.Arguments {
	arguments := dbt.Arguments{
		"history": h.from(), "key": h.exactKey(),
		"valid_from": h.validity.From, "valid_to": h.validity.To, "open_end": false,
	}
	if h.versionID != "" {
		arguments["version_id"] = "t." + h.session.Quote(h.versionID)
	}
	if h.validity.IsMarker != "false" {
		arguments["is_deleted"] = h.validity.IsMarker
	}
	maps.Copy(arguments, more)
	return arguments
}

func (h *History) from() string { return h.table.SQL(h.session) + " as t" }

func (h *History) exactKey() []string {
	parts := make([]string, len(h.keys))
	for i, part := range h.keys {
		parts[i] = "(" + h.session.Exact(part.SQL, part.Type) + ")"
	}
	return parts
}

// isOverlapGuard reports a query that the package's refuse_overlap has failed.
func isOverlapGuard(err error) bool {
	failure, isEngines := errors.AsType[*engine.Error](err)
	return isEngines && strings.Contains(failure.Message, "asof: versions overlap")
}

// refuseOverlaps runs the package's test, and names some of the keys that fail it.
func (h *History) refuseOverlaps(ctx context.Context) error {
	arguments := h.arguments(dbt.Arguments{"model": h.from()})
	delete(arguments, "history")
	test, err := h.macro("no_overlap", arguments)
	if err != nil {
		return err
	}
	examples, err := engine.Strings(ctx, h.session, render("overlaps", map[string]any{"Test": test, "Key": spelt(numbered("key_", len(h.keys)))}))
	if len(examples) == 0 {
		return h.failure(err)
	}
	advice := "See them with 'asof log', and mend the table"
	if h.isForeign {
		advice = "Check that this is the whole key, or mend the table"
	}
	return fmt.Errorf("%s has versions that overlap, so a time could have two; by %s:\n  %s\n%s",
		h.table.Relation, texts(h.keys), strings.Join(examples, "\n  "), advice)
}
