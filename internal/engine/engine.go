// Package engine is the little that asof needs from a database. An engine
// supplies types, quoting, the clock, locking, row identity and a way to commit
// a change set. The rules of a history live in package history, once.
package engine

import (
	"context"
	"database/sql"
	"time"
)

// Database hands out sessions, which may run side by side.
type Database interface {
	Session(ctx context.Context) (Session, error)
	Close() error
}

// Session is one connection. It is not safe for concurrent use.
type Session interface {
	Dialect

	// Exec runs statements and returns the number of rows that the last one wrote.
	Exec(ctx context.Context, statements string) (int64, error)
	// Query is for results small enough to hold in memory.
	Query(ctx context.Context, query string) (*sql.Rows, error)
	// Stream delivers a result of any size, in order and in bounded memory.
	Stream(ctx context.Context, query string, sink Sink) error
	// Describe returns a query's columns without running it.
	Describe(ctx context.Context, query string) ([]Column, error)
	// QuickCount returns the number of rows that a query gives throughout this
	// transaction, or zero if that is not certain or would take real work.
	QuickCount(ctx context.Context, query string) (int64, error)
	// Relations lists the tables and views that stand in the same schema as beside.
	Relations(ctx context.Context, beside Relation) ([]Entry, error)
	// Schema names the schema of a relation that names none.
	Schema(ctx context.Context) (string, error)
	// Comment returns the one on a table or a view that exists.
	Comment(ctx context.Context, on Relation) (string, error)
	// Indexes lists the names of a table's indexes.
	Indexes(ctx context.Context, table Relation) ([]string, error)
	// Dependents gives the statements that take away, and put back, what keeps
	// these columns from changing their type.
	Dependents(ctx context.Context, table Relation, columns []string) (drop, restore []Statement, err error)

	// Export writes a query's rows to a file, in bounded memory. The types are
	// portable ones, unless the dump is for an engine of the same name.
	Export(ctx context.Context, query, path, forEngine string) (*Dump, error)
	// Import presents a dump as a query. It may load it into a scratch table, which
	// the caller then drops; call it in a transaction, so that a crash leaves none.
	Import(ctx context.Context, dump *Dump, beside Relation, purpose string) (query, scratch string, err error)

	// Begin starts a transaction in which nothing else can write to table.
	Begin(ctx context.Context, table Relation) error
	// Together has execute run a transaction's statements so that a crash leaves all of them or none.
	// An engine with no transaction of several writes may put others in their place.
	Together(ctx context.Context, write Write, execute func(Statement) error) error
	// TuneForLargeJoins prepares the rest of the transaction for joins of whole tables.
	TuneForLargeJoins(ctx context.Context) error
	Commit(ctx context.Context) error
	// Rollback works even after the transaction's context was cancelled.
	Rollback() error

	// Now reads the engine's clock, to the microsecond.
	Now(ctx context.Context) (time.Time, error)
	// Zone names the time zone in which the session reads and prints times.
	Zone(ctx context.Context) (string, error)
	SetZone(ctx context.Context, zone string) error

	Close() error
}

// Dialect spells the few things that SQL engines spell differently. Arguments
// and results are SQL, except for the name and text that are to be quoted.
type Dialect interface {
	// Name is the engine's type in a dbt profile.
	Name() string
	Quote(name string) string
	// Fold spells a name that asof makes up, or takes from a file or a flag, so that SQL can name it without quotes.
	Fold(name string) string
	Literal(text string) string
	TypeName(Type) string
	// ParseType reads the name of a built-in type as the engine or its driver reports it.
	ParseType(name string) Type
	// BitOr is the aggregate that has each bit of any of the integers.
	BitOr(integer string) string
	// Digest is an aggregate of rows, in any order. It is the same text for the same rows, and seldom otherwise.
	Digest(values string) string
	// Storable returns the type in which a table holds values of type t, unless it has none.
	Storable(t Type) (Type, bool)
	// Convert casts a value. An instant is read on the session's clock.
	Convert(value string, from, to Type) string
	// InZone turns an instant into a zone's wall-clock time, or the other way round. t is the value's type.
	InZone(value string, t Type, zone string) string
	// Epoch gives an instant as seconds since 1970, and Median the exact one of a group's numbers.
	Epoch(instant string) string
	Median(number string) string
	// RoundsTimes reports that a cast to text may leave out digits of a time. DistinctText is that cast where it leaves out none.
	RoundsTimes() bool
	DistinctText(value string, t Type) string
	// RowNumber numbers rows as they come.
	RowNumber() string
	// MD5 gives the hash of a text in lower-case hexadecimal.
	MD5(text string) string
	// AddMicroseconds moves a timestamp of type t. The count may be negative.
	AddMicroseconds(timestamp string, t Type, count string) string
	// Exact makes a value fit for exact comparison and for grouping. The result may
	// be text; a cast to the value's type gives the value back.
	Exact(value string, t Type) string
	// Bytewise makes a text sort by its bytes.
	Bytewise(text string) string
	// JoinOrBothNull is an equality that holds for two NULLs and that a hash join can use.
	JoinOrBothNull(left, right string) string
	// RowID names the pseudo-column that finds a row again within one
	// transaction, or is empty if this table has none.
	RowID(table Entry, columns []Column) string
	// Scratch names a table that only this session sees, and gives the words
	// that create it when they are followed by a query.
	Scratch(beside Relation, purpose string) (name, createAs string)
	// Sift names a scratch table, and gives the statements that fill it from a sieve.
	Sift(beside Relation, purpose string, sieve Sieve) (name, statements string)
	// CreateSchema makes sure of a relation's schema, and needs no rights if it exists.
	CreateSchema(of Relation) string
	// CreateTable gives a new table the rows of a query, which has those columns. Their names are quoted.
	CreateTable(table string, columns []Column, query string) string
	// CreateIndex is empty on an engine whose scans and joins have no use for indexes.
	CreateIndex(Index) string
	// Rename gives a table or a view, as kind says, another name in its schema.
	Rename(kind string, from Relation, to string) string
	// AddFilledColumn gives a table a column that has this value in every row.
	AddFilledColumn(table, column string, t Type, value string) string
	ChangeType(table, column string, to Type) string
	Apply(ChangeSet) []Statement
	Overwrite(Overwrite) string
}

// Compactor is a Session on an engine whose tables slow down as runs add small files to them.
type Compactor interface {
	// Compaction gives the statement that merges a table's files, and their number. It is empty if that is not worth doing.
	Compaction(ctx context.Context, table Relation) (statement string, files int64, err error)
}

// Sink receives a streamed result.
type Sink interface {
	Columns([]Column) error
	// Row gets each cell as text, and nested values as JSON. The slice is reused.
	Row([]sql.NullString) error
}

// Column is a column of a table or a query.
type Column struct {
	Name string
	Type Type
}

// Names returns the columns' names in order.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
