package mutate

// Break is a kind of mistake.
type Break struct {
	// Name switches it off for a line.
	Name, Title string
	// Catch is the kind of test that sees it.
	Catch string
}

func currentVersion() Break {
	return Break{"current-version", "join to the current version",
		"a unit test with two versions of one key, and a fact that falls in the first; keys and totals stay right, so no usual data test sees it"}
}

func boundary(change string) Break {
	return Break{"boundary", change, "a unit test with a fact exactly at the time when one version ends and the next begins"}
}

func innerJoin(side string) Break {
	return Break{"inner-join", side + " join made inner",
		"a unit test with a row that has no match; or, if the data has such rows, a data test that reconciles the count with the source"}
}

func noStretch() Break {
	return Break{"no-stretch", "no stretch of the first version",
		"a unit test with a fact older than its key's first version, or one that expects the first version's start"}
}

func nullEnd() Break {
	return Break{"null-end", "a NULL open end", "a not_null test on the end or on what the join gives, or a unit test with a version that is still open"}
}

func noDeduplication() Break {
	return Break{"no-dedup", "no de-duplication", "a unit test that gives one row twice; or, if the data has such rows, a unique test on the key"}
}
