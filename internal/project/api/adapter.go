package api

import "asof/internal/engine"

// Adapter is how templates see an engine, where dbt's adapters differ.
type Adapter struct {
	Case engine.Case
	// LeavesUnquoted is set if the parts of a relation have no quotes by default.
	LeavesUnquoted bool
	// CountsRows is set if a statement's response tells how many rows it wrote.
	CountsRows bool
	// ReadsFiles is set if a source may be a file.
	ReadsFiles bool

	// tableColumn describes a column as the catalog does, and queryColumn as dbt's driver does.
	tableColumn, queryColumn func(engine.Column) Column
	// text is the engine's name for dbt's type string.
	text string
	// keepsText is set where dbt gives no size to text that has none.
	keepsText bool
	// fetchesText is set where results are read as Session.Stream spells them, and not as the driver's values.
	fetchesText bool
}

// AdapterFor takes a target's type. A project for an engine that asof lacks still loads.
func AdapterFor(target string) Adapter {
	switch target {
	case "duckdb":
		return Adapter{ReadsFiles: true, tableColumn: plainColumn, queryColumn: plainColumn, text: "TEXT"}
	case Postgres:
		return Adapter{
			Case: engine.FoldsToLower, CountsRows: true,
			tableColumn: postgresColumn, queryColumn: postgresQueryColumn, text: "TEXT", keepsText: true, fetchesText: true,
		}
	case "trino":
		return Adapter{CountsRows: true, tableColumn: trinoColumn, queryColumn: trinoColumn, text: "VARCHAR", keepsText: true, fetchesText: true}
	case "snowflake":
		return Adapter{
			Case: engine.FoldsToUpper, LeavesUnquoted: true, CountsRows: true,
			tableColumn: snowflakeColumn, queryColumn: snowflakeColumn, text: "TEXT", fetchesText: true,
		}
	default:
		return Adapter{tableColumn: plainColumn, queryColumn: plainColumn, text: "TEXT"}
	}
}

// trinoColumn parts the size from the name of a text or a decimal only.
func trinoColumn(column engine.Column) Column {
	c := plainColumn(column)
	if column.Type.Kind == engine.Text || column.Type.Kind == engine.Decimal {
		c.DataType = typeModifier.ReplaceAllString(c.DataType, "")
	}
	return c
}

// snowflakeColumn parts any size from the name. A text of no stated length has the most that dbt knows.
func snowflakeColumn(column engine.Column) Column {
	c := plainColumn(column)
	if c.DataType = typeModifier.ReplaceAllString(c.DataType, ""); column.Type.Kind == engine.Text && c.Size == 0 {
		c.Size = 16 << 20
	}
	return c
}
