package api

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// Fill runs statements and keeps the last one's result.
func (t *Table) Fill(ctx context.Context, session engine.Session, statements string) (err error) {
	rows, err := session.Query(ctx, statements)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	columns, err := rows.ColumnTypes()
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		t.Names, targets[i] = append(t.Names, column.Name()), &cells[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make(starlark.Tuple, len(cells))
		for i, cell := range cells {
			row[i] = cellValue(cell, columns[i])
		}
		t.Rows = append(t.Rows, row)
	}
	return err
}

// cellValue gives a cell the type that it has in dbt, where nested values are JSON.
func cellValue(cell any, column *sql.ColumnType) starlark.Value {
	typeName := column.DatabaseTypeName()
	switch cell := cell.(type) {
	case time.Time:
		switch typeName {
		case "DATE":
			return pymodules.Date(cell)
		case "TIME":
			return pymodules.Time(cell)
		case "TIMESTAMPTZ":
			return pymodules.Datetime(cell)
		}
		return pymodules.NaiveDatetime(cell)
	case []byte:
		if id, err := uuid.FromBytes(cell); err == nil && typeName == "UUID" {
			return starlark.String(id.String())
		}
	case []any, map[string]any:
		if text, err := jinja.JSON(jinja.FromGo(cell), false); err == nil {
			return starlark.String(text)
		}
	}
	if strings.HasPrefix(typeName, "DECIMAL") && cell != nil {
		return decimal(fmt.Sprint(cell))
	}
	return jinja.FromGo(cell)
}

// decimal gives a number, or its text where a float would lose digits.
func decimal(text string) starlark.Value {
	number, isNumber := jinja.ParseLiteral(text)
	exact, _ := new(big.Rat).SetString(text)
	if !isNumber || exact == nil {
		return starlark.String(text)
	}
	if printed, ok := new(big.Rat).SetString(jinja.Str(number)); !ok || printed.Cmp(exact) != 0 {
		return starlark.String(text)
	}
	return number
}
