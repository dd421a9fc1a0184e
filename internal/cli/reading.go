package cli

import (
	"github.com/spf13/pflag"

	"asof/internal/source"
)

// readingFlags settle what a file leaves open, for every command that reads one.
func readingFlags(flags *pflag.FlagSet, types *[]string, reading *source.Options) {
	defer section(flags, readingSection)()
	flags.StringArrayVar(types, "type", nil, "`COLUMN=TYPE`: text, integer, decimal, float, boolean, date or timestamp (repeatable)")
	flags.StringArrayVar(&reading.Null, "null", nil, "`TEXT` that means no value, such as N/A (repeatable)")
	flags.StringVar(&reading.Dates, "dates", "", "`ORDER` of a date such as 01/02/2026: dmy or mdy")
	flags.StringVar(&reading.Decimal, "decimal", "", "decimal `MARK` of a number such as 1,234: point or comma")
	flags.StringVar(&reading.Encoding, "encoding", "", "`NAME` of the files' encoding (default utf-8)")
	flags.StringVar(&reading.Sheet, "sheet", "", "`NAME` of a workbook's sheet (default the first)")
	flags.StringVar(&reading.Totals, "totals", "", "`MODE` for a last row that looks like totals: skip or keep")
}
