package engine

// Dump is a query's rows in a file, on their way from one engine to another.
//
// The file has the text format of PostgreSQL's COPY: a line for each row, tabs
// between cells, \N for NULL, and backslash escapes for those characters. No line
// end stands inside a cell, so a reader can begin anywhere.
type Dump struct {
	Path    string
	Columns []Column
	Rows    int64
	// LongestRow is in bytes, and zero if it is not known.
	LongestRow int
}
