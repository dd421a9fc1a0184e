package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

// findWrapper looks whether the file is one object with one array of objects in it, and returns its size if so.
func (j *jsonFile) findWrapper(stored []string) (size int64, err error) {
	if extension := j.text.extension(); extension == ".jsonl" || extension == ".ndjson" {
		return 0, nil
	}
	err = j.text.read(func(r *os.File) error {
		decoder := newRowDecoder(r)
		members, err := readMembers(decoder)
		if isTooLong(err) {
			return fmt.Errorf("a value in the first object %w", err)
		}
		if isOneObject := err == nil && !decoder.More(); !isOneObject {
			return nil
		}
		for _, m := range members {
			if !m.isRows && (!m.isEmpty || len(members) > 1) || slices.Contains(stored, m.key) {
				continue
			}
			if j.member != "" {
				return fmt.Errorf("the file is one object with several lists of rows, %q and %q; save the one to track on its own",
					min(m.key, j.member), max(m.key, j.member))
			}
			j.member, size = m.key, decoder.InputOffset()
		}
		if size > largestWrapper {
			return fmt.Errorf("the object around the rows is larger than %d GB, which is the most that asof reads; save the rows as JSON Lines", largestWrapper>>30)
		}
		return nil
	})
	return size, err
}

// member is what the value of one key of an object looks like.
type member struct {
	key             string
	isRows, isEmpty bool
}

var errNoWrapper = errors.New("not an object around rows")

// readMembers passes over one object, and holds no more of it at a time than one item of one of its values.
func readMembers(d *rowDecoder) (members []member, err error) {
	if opening, err := d.Token(); err != nil || opening != json.Delim('{') {
		return nil, errNoWrapper
	}
	for d.UseNumber(); d.More(); {
		key, err := d.Token()
		if err != nil || len(members) > mostColumns {
			return nil, errors.Join(errNoWrapper, err)
		}
		m := member{key: fmt.Sprint(key)}
		if err := m.readValue(d); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	_, err = d.Token()
	return members, err
}

func (m *member) readValue(d *rowDecoder) error {
	opening, err := d.Token()
	if _, isNested := opening.(json.Delim); !isNested {
		return err
	}
	var item json.RawMessage
	for m.isEmpty = opening == json.Delim('['); err == nil && d.More(); m.isEmpty = false {
		if opening == json.Delim('{') {
			_, err = d.Token()
		}
		if err == nil {
			err = d.Decode(&item)
		}
		m.isRows = m.isRows || err == nil && m.isEmpty && item[0] == '{'
	}
	if err == nil {
		_, err = d.Token()
	}
	return err
}
