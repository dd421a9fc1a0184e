package api

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// DbtVersion is the release of dbt whose behaviour asof follows.
const DbtVersion = "1.11.7"

// SecretPrefix marks the environment variables that only profiles and package lists may read.
const SecretPrefix = "DBT_ENV_SECRET"

// Classes is the global api, for a type of target.
func Classes(target string) starlark.Value {
	return NewObject("api", jinja.Vars{
		"Relation": NewObject("Relation", jinja.Vars{"create": jinja.NewFunction("create", AdapterFor(target).blankRelation().create)}),
		"Column":   ColumnClass(target),
	})
}

// Globals returns the names that every template has. What templates print goes to log, and their warnings to warn.
func Globals(log func(string), warn func(error)) jinja.Vars {
	globals := jinja.Vars{
		"dbt_version":       starlark.String(DbtVersion),
		"env_var":           EnvVar(false),
		"exceptions":        exceptions(warn),
		"dbt_metadata_envs": MetadataVariables(),
		"modules":           pymodules.Modules(),
		"api":               Classes(""),
	}
	for name, function := range map[string]func(jinja.Call) (starlark.Value, error){
		"return":     strict("data", func(value starlark.Value) (starlark.Value, error) { return nil, jinja.Return(value) }),
		"log":        logger(log, false),
		"print":      logger(log, true),
		"fromjson":   orDefault("string", fromJSON),
		"fromyaml":   orDefault("value", fromYAML),
		"tojson":     toJSON,
		"toyaml":     toYAML,
		"set":        orDefault("value", newSet),
		"set_strict": strict("value", newSet),
		"zip":        zip,
		"zip_strict": zip,
		"local_md5":  strict("value", func(text starlark.Value) (starlark.Value, error) { return starlark.String(MD5(jinja.Str(text))), nil }),
	} {
		globals[name] = jinja.NewFunction(name, function)
	}
	return globals
}

// MetadataVariables returns the DBT_ENV_CUSTOM_ENV_ variables, with which an orchestrator labels a run.
func MetadataVariables() *starlark.Dict {
	labels := Dict()
	for _, variable := range os.Environ() {
		if label, ok := strings.CutPrefix(variable, "DBT_ENV_CUSTOM_ENV_"); ok {
			name, value, _ := strings.Cut(label, "=")
			Set(labels, name, value)
		}
	}
	return labels
}

// MD5 returns a text's hash in hexadecimal. dbt makes names from it.
func MD5(text string) string {
	sum := md5.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

// EnvVar returns the function env_var.
func EnvVar(allowSecrets bool) starlark.Value {
	return jinja.NewFunction("env_var", func(call jinja.Call) (starlark.Value, error) {
		var name string
		var otherwise starlark.Value
		if err := call.Unpack("var", &name, "default??", &otherwise); err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, SecretPrefix) && !allowSecrets {
			return nil, fmt.Errorf("%s is a secret, which only profiles.yml and packages.yml may read", name)
		}
		if value, set := os.LookupEnv(name); set {
			return starlark.String(value), nil
		}
		if otherwise == nil {
			return nil, fmt.Errorf("the environment variable %s is not set, and env_var gives no default", name)
		}
		return otherwise, nil
	})
}

// Var returns the function var. find gives nil for a variable that is not set,
// and if that is not required, var gives None.
func Var(find func(name string) (starlark.Value, error), required bool) starlark.Value {
	has := jinja.NewFunction("has_var", func(call jinja.Call) (starlark.Value, error) {
		var name string
		if err := call.Unpack("var_name", &name); err != nil {
			return nil, err
		}
		value, err := find(name)
		return starlark.Bool(value != nil), err
	})
	return &CallableObject{Object: NewObject("var", jinja.Vars{"has_var": has}), Call: func(call jinja.Call) (starlark.Value, error) {
		var name Text
		var otherwise starlark.Value
		if err := call.Unpack("var_name", &name, "default?", &otherwise); err != nil {
			return nil, err
		}
		switch value, err := find(string(name)); {
		case value != nil || err != nil:
			return value, err
		case otherwise != nil:
			return otherwise, nil
		case required:
			return nil, fmt.Errorf("the variable %q is not set; give it under vars in dbt_project.yml, with --vars, or as var's default", name)
		default:
			return starlark.None, nil
		}
	}}
}

func logger(log func(string), always bool) func(jinja.Call) (starlark.Value, error) {
	return func(call jinja.Call) (starlark.Value, error) {
		var message starlark.Value
		var info jinja.Flag
		if err := call.Unpack("msg", &message, "info?", &info); err != nil {
			return nil, err
		}
		if always || bool(info) {
			log(jinja.Str(message))
		}
		return Nothing, nil
	}
}

// exceptions takes any name but warn as a way to fail, since dbt has dozens.
func exceptions(warn func(error)) starlark.Value {
	return &Object{Name: "exceptions", Find: func(name string) starlark.Value {
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			message := strings.ReplaceAll(name, "_", " ")
			if len(call.Args) > 0 {
				message = jinja.Str(call.Args[0])
			} else if len(call.Kwargs) > 0 {
				message = jinja.Str(call.Kwargs[0][1])
			}
			if message = strings.TrimSpace(message); name != "warn" {
				return nil, errors.New(message)
			}
			warn(errors.New(message))
			return Nothing, nil
		})
	}}
}

type conversion func(starlark.Value) (starlark.Value, error)

func strict(parameter string, convert conversion) func(jinja.Call) (starlark.Value, error) {
	return func(call jinja.Call) (starlark.Value, error) {
		var value starlark.Value
		if err := call.Unpack(parameter, &value); err != nil {
			return nil, err
		}
		return convert(value)
	}
}

func orDefault(parameter string, convert conversion) func(jinja.Call) (starlark.Value, error) {
	return func(call jinja.Call) (starlark.Value, error) {
		var value, otherwise starlark.Value = nil, starlark.None
		if err := call.Unpack(parameter, &value, "default?", &otherwise); err != nil {
			return nil, err
		}
		if converted, err := convert(value); err == nil {
			return converted, nil
		}
		return otherwise, nil
	}
}

func newSet(value starlark.Value) (starlark.Value, error) { return jinja.NewSet(value) }

func zip(call jinja.Call) (starlark.Value, error) {
	var rows []starlark.Value
	for i, argument := range call.Args {
		items, err := jinja.Items(argument)
		if err != nil {
			if call.Name == "zip_strict" {
				return nil, err
			}
			var otherwise starlark.Value = starlark.None
			call.Args = nil
			err = call.Unpack("default?", &otherwise)
			return otherwise, err
		}
		if i == 0 {
			rows = slices.Repeat([]starlark.Value{starlark.Tuple(nil)}, len(items))
		}
		rows = rows[:min(len(rows), len(items))]
		for j := range rows {
			rows[j] = append(rows[j].(starlark.Tuple), items[j])
		}
	}
	return jinja.NewIterator(rows), nil
}
