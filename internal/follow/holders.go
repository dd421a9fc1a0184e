package follow

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// mostHolders bounds their memory. A transaction that has more is followed by a new copy.
const mostHolders = 500_000

// holders tells which row last took each key within one transaction. Where no index keeps the key
// unique, a row can take a key before the one that had it leaves, as when two rows swap keys. That
// leaving is then no delete. Keys and rows stand as hashes, a row as that of its replica identity.
type holders map[xxh3.Uint128]xxh3.Uint128

// note takes a change, and reports whether another row has taken the old row's key.
func (h holders) note(l *layout, old, row [][]byte, keepsKey bool) (isOusted bool) {
	if h == nil {
		return false
	}
	wasHeld := false
	if old != nil {
		key := hashCells(old, l.key)
		var holder xxh3.Uint128
		holder, wasHeld = h[key]
		if isOusted = wasHeld && holder != hashCells(old, l.identity); !isOusted {
			delete(h, key)
		}
	}
	if row != nil && (!keepsKey || wasHeld && !isOusted) {
		h[hashCells(row, l.key)] = hashCells(row, l.identity)
	}
	return isOusted
}

func hashCells(row [][]byte, places []int) xxh3.Uint128 {
	var encoded []byte
	for _, i := range places {
		length := len(row[i])
		if row[i] == nil {
			length = -1
		}
		encoded = append(binary.AppendVarint(encoded, int64(length)), row[i]...)
	}
	return xxh3.Hash128(encoded)
}
