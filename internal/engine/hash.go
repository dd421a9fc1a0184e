package engine

// quickHasher is a dialect with a cheap hash.
type quickHasher interface{ QuickHash(text string) string }

// QuickHash gives a value that is equal for equal texts, and seldom equal otherwise. It can prove texts
// distinct, never the same. An engine with no cheap hash takes the text itself.
func QuickHash(d Dialect, text string) string {
	if hasher, has := d.(quickHasher); has {
		return hasher.QuickHash(text)
	}
	return text
}
