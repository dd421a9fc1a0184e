package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/source"
	"asof/internal/suggest"
	"asof/internal/track"
)

// joiner is what join and impact share: the facts, how they find their versions, and what if they do not.
type joiner struct {
	*asker
	on, time, types, allowed []string
	beforeFirst              string
	reading                  source.Options
}

const allCauses = "all"

// newJoiner lists the command's own flags after those that every join needs.
func (a *app) newJoiner(command *cobra.Command, ownFlags func()) *joiner {
	j, flags := &joiner{}, command.Flags()
	flags.StringArrayVar(&j.on, "on", nil, "`COLUMN` of the facts that holds the key, or COLUMN=KEY (default the key's own name)")
	flags.StringArrayVar(&j.time, "time", nil, "`COLUMN` of the facts that says when each happened")
	ownFlags()
	flags.StringVar(&j.beforeFirst, "before-first", "first", "`VERSION` for a fact older than its key's first: first, or null for none")
	flags.StringSliceVar(&j.allowed, "allow-unmatched", nil, "succeed though facts have no version, or only for some `CAUSES`")
	flags.Lookup("allow-unmatched").NoOptDefVal = allCauses
	j.asker = a.newAsker(command)
	readingFlags(flags, &j.types, &j.reading)
	return j
}

func (j *joiner) validate(names []string) error {
	histories := len(names)
	lastWord, _, _ := strings.Cut(names[histories-1], ",")
	switch {
	case histories > 1 && j.allowed != nil && slices.Contains(query.Causes(), lastWord):
		return fmt.Errorf("write the causes after an equals sign: --allow-unmatched=%s", names[histories-1])
	case j.time == nil:
		return errors.New("name the facts' time with --time: the column that says when each happened")
	case len(j.time) > 1 && len(j.time) != histories:
		return errors.New("give --time once, or once for each history")
	case histories > 1 && j.on != nil && len(j.on) != histories:
		return fmt.Errorf("give --on once for each of the %d histories, in their order, with commas between the parts of a key", histories)
	case j.beforeFirst != "first" && !strings.EqualFold(j.beforeFirst, "null"):
		return fmt.Errorf("--before-first is %q; choose first or null", j.beforeFirst)
	}
	for _, cause := range j.allowed {
		if cause != allCauses && !slices.Contains(query.Causes(), cause) {
			return fmt.Errorf("--allow-unmatched has no cause %q; %s", cause, suggest.Hint(cause, query.Causes()))
		}
	}
	return j.reading.Validate()
}

// run takes the facts and then the histories in args. It reports how the facts matched.
func (j *joiner) run(ctx context.Context, how access, args []string, work func(query.Facts, []query.Lookup) ([]query.Tally, error)) (err error) {
	facts := query.Facts{Name: args[0], Reading: j.reading}
	facts.Types, err = track.DeclaredTypes(j.types)
	if err = errors.Join(err, j.validate(args[1:])); err != nil {
		return wrongCall{err}
	}
	if text := strings.TrimRight(args[0], "; \t\r\n"); queryStart.MatchString(text) && !isFile(text) {
		facts.Name, facts.Query = "the query", text
	} else if text == source.StandardInput || looksLikeFile(text) {
		if facts.File, err = source.Open(args[0], j.stdin); err != nil { // before the database, which the writer of a pipe may hold
			return wrongCall{err}
		}
		facts.Name = facts.File.Name
		defer func() { err = errors.Join(err, facts.File.Close()) }()
	}
	var tallies []query.Tally
	err = j.withHistories(ctx, how, args[1:], func(session engine.Session, histories []*query.History) (err error) {
		if facts.File == nil && facts.Query == "" {
			if facts.Query, err = j.selectAll(ctx, session, args[0]); err != nil {
				return err
			}
		}
		tallies, err = work(facts, j.lookups(histories))
		return err
	})
	switch {
	case err == nil:
		return j.judge(tallies)
	case facts.File == nil && facts.Query == "" && isFile(args[1]):
		return fmt.Errorf("%w\nThe facts come first, so perhaps you meant: %s %s", err, args[1], args[0])
	}
	return err
}

func (j *joiner) lookups(histories []*query.History) []query.Lookup {
	lookups := make([]query.Lookup, len(histories))
	for i, h := range histories {
		lookups[i] = query.Lookup{History: h, On: j.on, Time: j.time[i%len(j.time)], NoStretch: j.beforeFirst != "first"}
		if len(histories) > 1 && j.on != nil {
			lookups[i].On = j.on[i : i+1]
		}
	}
	return lookups
}

func (k *asker) selectAll(ctx context.Context, session engine.Session, name string) (string, error) {
	place, entry, err := k.findRelation(ctx, session, name)
	if err != nil || entry.Name != "" {
		return "select * from " + place.SQL(session), err
	}
	if k.node(name) != nil {
		return "", fmt.Errorf("%s has not been built yet; run 'asof build'", name)
	}
	entries, err := session.Relations(ctx, place)
	var known []string
	for _, entry := range entries {
		known = append(known, entry.Name)
	}
	return "", errors.Join(err, wrongCallf("there is no file or table named %q; %s", name, suggest.Hint(place.Name, known)))
}

func (j *joiner) judge(tallies []query.Tally) error {
	causes := slices.DeleteFunc(query.Causes(), func(cause string) bool {
		return slices.Contains(j.allowed, cause) || slices.Contains(j.allowed, allCauses)
	})
	var failures []string
	for _, tally := range tallies {
		j.say("%s", tally)
		if count := tally.Sum(causes...); count > 0 {
			failures = append(failures, report.Counted(count, "fact")+" found no version in "+tally.History)
		}
	}
	if failures == nil {
		return nil
	}
	return fmt.Errorf("%s. The result has every fact; if some may stay unmatched, add --allow-unmatched", strings.Join(failures, ", and "))
}

var queryStart = regexp.MustCompile(`(?is)^\s*(\(|--|/\*|(select|with|from|values|table)[\s(*])`)

// looksLikeFile tells a path from a table's name, which may have a dot too.
func looksLikeFile(name string) bool {
	extensions := []string{".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".gz", ".duckdb", ".db"}
	extension := strings.ToLower(filepath.Ext(name))
	return strings.ContainsAny(name, `/\`) || slices.Contains(extensions, extension) || extension != "" && isFile(name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
