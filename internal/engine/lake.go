package engine

// lake is a dialect whose tables are files in a store, one or more for each write.
type lake interface {
	AsKey(value string, t Type) (_ string, isFit bool)
}

// ScansFiles reports that each mention of a table in a query opens all its files anew.
func ScansFiles(d Dialect) bool {
	_, is := d.(lake)
	return is
}

// AsKey gives a part of an incoming key. It fails its query on a value that the engine's joins would not find again.
func AsKey(d Dialect, value string, t Type) (_ string, isFit bool) {
	if l, is := d.(lake); is {
		return l.AsKey(value, t)
	}
	return value, true
}
