package engine

// narrower is a dialect that cannot alter a table after it has deleted from it in the same transaction.
type narrower interface {
	// Narrow is ChangeType that makes NULL of a value that does not fit.
	Narrow(table, column string, to Type) string
}

type narrowing struct {
	Dialect
	narrower
}

func (n narrowing) ChangeType(table, column string, to Type) string {
	return n.Narrow(table, column, to)
}

// Narrowing returns the dialect for changes of type that some rows do not fit, because they are to be deleted.
// If altersFirst is set, the delete must come after those changes, and otherwise before.
func Narrowing(d Dialect) (_ Dialect, altersFirst bool) {
	if n, is := d.(narrower); is {
		return narrowing{d, n}, true
	}
	return d, false
}
