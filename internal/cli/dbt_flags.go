package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"asof/internal/project"
)

// The flags that scripts and orchestrators pass to dbt, by what asof does with them.
const (
	// These change nothing that asof does.
	idleSwitches = `use-colors use-colors-file partial-parse partial-parse-file-diff static-parser use-experimental-parser version-check
		send-anonymous-usage-stats debug print populate-cache cache-selected-only log-cache-events show-all-deprecations
		favor-state show`
	idleOptions = `log-format-file log-level log-level-file log-path log-file-max-bytes printer-width state defer-state`
	// Under these, dbt would build something else.
	refusedSwitches = `defer empty`
	refusedOptions  = `sample event-time-start event-time-end`
	// Someone may rely on these, and is told that they have no effect.
	notedOptions = `log-format warn-error-options`
	// These are followed. A project may set the switches under flags.
	followedSwitches = `fail-fast quiet warn-error write-json`
	followedOptions  = `project-dir profiles-dir profile target target-path full-refresh store-failures indirect-selection resource-types exclude-resource-types`
)

func words(lists ...string) []string { return strings.Fields(strings.Join(lists, " ")) }

func registerOtherDbtFlags(flags *pflag.FlagSet) {
	for _, name := range words(idleSwitches, refusedSwitches) {
		flags.BoolP(name, map[string]string{"debug": "d"}[name], false, "")
	}
	for _, name := range words(idleOptions, refusedOptions, notedOptions) {
		flags.String(name, "", "")
	}
	for _, name := range words(idleSwitches, refusedSwitches, followedSwitches) {
		flags.BoolFunc("no-"+name, "", func(string) error { return flags.Set(name, "false") })
	}
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
}

// dbtSpellings gives a flag that dbt spells in several ways one name.
func dbtSpellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "resource-types", "exclude-resource-types":
		name = strings.TrimSuffix(name, "s")
	case "model":
		name = "models"
	}
	return pflag.NormalizedName(name)
}

func dbtVariable(flag string) (name, value string) {
	suffix := strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	if value = os.Getenv("DBT_ENGINE_" + suffix); value != "" {
		return "DBT_ENGINE_" + suffix, value
	}
	return "DBT_" + suffix, os.Getenv("DBT_" + suffix)
}

// readEnvironment fills in the flags that dbt also takes from DBT_* variables.
func readEnvironment(flags *pflag.FlagSet) error {
	for _, name := range words(followedSwitches, followedOptions, refusedSwitches, refusedOptions, notedOptions) {
		variable, value := dbtVariable(name)
		if err := setDefault(flags, name, value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}

// readProjectFlags fills in those that are left from the project's file.
func readProjectFlags(flags *pflag.FlagSet, p *project.Project) error {
	for _, name := range words(followedSwitches, "indirect-selection") {
		value := p.Root.Settings.Get("flags", strings.ReplaceAll(name, "-", "_"))
		if err := setDefault(flags, name, value.Text()); err != nil {
			return value.Errorf("%w", err)
		}
	}
	return nil
}

// setDefault sets a flag that the command has, unless it is set already.
func setDefault(flags *pflag.FlagSet, name, value string) error {
	flag := flags.Lookup(name)
	if flag == nil || flag.Changed || value == "" {
		return nil
	}
	if flag.Value.Type() == "bool" {
		value = strings.ToLower(strings.TrimSpace(value))
		isOn := slices.Contains(words("1 true t yes y on"), value)
		if !isOn && !slices.Contains(words("0 false f no n off"), value) {
			return fmt.Errorf("%q is neither true nor false", value)
		}
		value = strconv.FormatBool(isOn)
	}
	return flags.Set(name, value)
}

// checkUnfollowedFlags keeps a run from passing over a flag or its variable in silence.
func (a *app) checkUnfollowedFlags(flags *pflag.FlagSet) error {
	for _, name := range words(refusedSwitches, refusedOptions) {
		if flag := flags.Lookup(name); flag.Value.String() != flag.DefValue {
			variable, _ := dbtVariable(name)
			return wrongCallf("--%s or %s is set, and asof cannot follow it; take it out", name, variable)
		}
	}
	if flags.Lookup("log-format").Value.String() == "json" {
		a.say("asof writes no JSON log; pass --format json, or read run_results.json")
	}
	if flags.Lookup("warn-error-options").Changed {
		a.say("--warn-error-options has no effect, since asof's warnings are not dbt's; --warn-error fails on each")
	}
	return nil
}
