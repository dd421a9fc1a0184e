package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/document"
)

func (j *job) hasContract() bool { return j.config.Get("contract", "enforced").Bool(false) }

func (j *job) contractColumns() []*document.Value { return j.node.Properties.Get("columns").Items() }

func (j *job) contractName(column *document.Value) string {
	if column.Get("quote").Bool(false) {
		return j.session.Quote(column.Get("name").Text())
	}
	return column.Get("name").Text()
}

func (j *job) contractType(column *document.Value) string {
	if j.config.Get("contract", "alias_types").Bool(true) {
		return j.project.Target.Adapter().TranslateType(column.Get("data_type").Text())
	}
	return column.Get("data_type").Text()
}

// checkContract compares the model's columns with those that it promises, before anything is built.
func (j *job) checkContract(ctx context.Context) error {
	if !j.hasContract() {
		return nil
	}
	var casts []string
	for _, column := range j.contractColumns() {
		if j.contractType(column) == "" {
			return column.Errorf("the contract is enforced, so the column %s needs a data_type", column.Get("name").Text())
		}
		casts = append(casts, fmt.Sprintf("cast(null as %s) as %s", j.contractType(column), j.contractName(column)))
	}
	if casts == nil {
		return errors.New("the contract is enforced, but no YAML file lists the model's columns")
	}
	promised, err := j.session.Describe(ctx, "select "+strings.Join(casts, ", "))
	if err != nil {
		return j.node.Properties.Errorf("the contract does not describe a table: %w", err)
	}
	built, err := j.session.Describe(ctx, j.result.SQL)
	if err != nil {
		return project.WithDetail(err)
	}
	if breaches := j.breaches(promised, built); breaches != nil {
		return j.node.Properties.Errorf("%s breaks its contract:\n  %s", j.node.Label(), strings.Join(breaches, "\n  "))
	}
	return nil
}

func (j *job) breaches(promised, built []engine.Column) []string {
	var found []string
	changes := compareColumns(promised, built)
	for _, column := range changes.removed {
		found = append(found, column.Name+" is in the contract, but not in the model")
	}
	for _, column := range changes.added {
		found = append(found, column.Name+" is in the model, but not in the contract")
	}
	for _, column := range changes.retyped {
		want, _ := engine.FindColumn(promised, column.Name)
		if !j.adapter.keepsPromise(want.Type, column.Type) {
			found = append(found, fmt.Sprintf("%s is %s in the model, but %s in the contract", column.Name, column.Type.Name, want.Type.Name))
		}
	}
	return found
}

// createContracted declares the table first, so that the engine enforces its constraints.
func (j *job) createContracted(ctx context.Context, table string) error {
	var names, definitions []string
	for _, column := range j.contractColumns() {
		constraints, err := j.constraints(column)
		if err != nil {
			return err
		}
		names = append(names, j.contractName(column))
		definitions = append(definitions, strings.Join(slices.Concat([]string{j.contractName(column), j.contractType(column)}, constraints), " "))
	}
	constraints, err := j.constraints(j.node.Properties)
	if err != nil {
		return err
	}
	before, after := j.tableWords()
	if err := j.execUsers(ctx, before+table+columnList(append(definitions, constraints...))+after); err != nil {
		return err
	}
	return j.execUsers(ctx, fmt.Sprintf("insert into %s (%s) select %[2]s from (%s\n) as model", table, strings.Join(names, ", "), j.result.SQL))
}

func columnList(definitions []string) string {
	return " (\n  " + strings.Join(definitions, ",\n  ") + "\n)"
}

// constraints spells those of a column, or of the model.
func (j *job) constraints(of *document.Value) ([]string, error) {
	var spelt []string
	for _, constraint := range of.Get("constraints").Items() {
		columns, expression := inParentheses(constraint.Get("columns").Texts()), constraint.Get("expression").Text()
		kind := constraint.Get("type").Text()
		if has := j.adapter.constraints; has != nil && !slices.Contains(has, kind) {
			j.project.Warn(constraint.Errorf("%s has no constraint of type %s, so it has no effect", j.adapter.title, kind))
			continue
		}
		var words []string
		if name := constraint.Get("name").Text(); name != "" && of == j.node.Properties {
			words = []string{"constraint", name}
		}
		switch kind {
		case "not_null", "unique", "primary_key":
			words = append(words, strings.Replace(kind, "_", " ", 1), expression, columns)
		case "check":
			words = append(words, "check", "("+expression+")")
		case "custom":
			words = append(words, expression)
		case "foreign_key":
			if columns != "" {
				words = append(words, "foreign key", columns)
			}
			if to := constraint.Get("to"); to != nil {
				relation, err := j.scope.Relation(to)
				if err != nil {
					return nil, err
				}
				relation.Omitted[0] = true // a key cannot reach into another database
				expression = relation.String() + inParentheses(constraint.Get("to_columns").Texts())
			}
			words = append(words, "references", expression)
		default:
			return nil, constraint.Errorf("%q is not a type of constraint; there are not_null, unique, primary_key, foreign_key, check and custom", kind)
		}
		spelt = append(spelt, strings.Join(words, " "))
	}
	return spelt, nil
}

func inParentheses(names []string) string {
	if names == nil {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
}
