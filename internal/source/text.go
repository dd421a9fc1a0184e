package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const chunkSize = 256 << 10

// textFacts is what one quick pass learns of a file's bytes.
type textFacts struct {
	// badLine is the first line that is not UTF-8, or zero.
	badLine            int
	hasBOM, hasReturns bool
}

// decode makes the file UTF-8 with plain line ends, which most already are.
func (f *File) decode(how How) error {
	facts, err := f.inspectText()
	if err != nil {
		return err
	}
	var name string
	if facts.badLine > 0 { // one call or one table may have files in UTF-8 too
		name = how.Merged().Encoding
	}
	if name != "" || facts.hasBOM || facts.hasReturns {
		var decoder transform.Transformer = transform.Nop
		if encoding, err := htmlindex.Get(name); err == nil && encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
		if err := f.rewrite(func(r io.Reader) (io.Reader, error) {
			return transform.NewReader(r, transform.Chain(unicode.BOMOverride(decoder), plainLineEnds{})), nil
		}); err != nil {
			return err
		}
		if facts, err = f.inspectText(); err != nil {
			return err
		}
	}
	if facts.badLine > 0 {
		return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8, or name its encoding, as in --encoding windows-1252", facts.badLine)
	}
	return nil
}

func (f *File) inspectText() (facts textFacts, err error) {
	err = f.read(func(r *os.File) error {
		chunks := bufio.NewScanner(r)
		chunks.Buffer(make([]byte, chunkSize), chunkSize)
		chunks.Split(wholeRunes)
		for line, first := 1, true; chunks.Scan(); first = false {
			chunk := chunks.Bytes()
			if first {
				facts.hasBOM = bytes.HasPrefix(chunk, []byte("\uFEFF")) || chunk[0] >= 0xfe
			}
			facts.hasReturns = facts.hasReturns || bytes.IndexByte(chunk, '\r') >= 0
			if first && bytes.IndexByte(chunk[:min(2, len(chunk))], 0) >= 0 { // UTF-16 can pass for UTF-8
				facts.badLine = 1
				return nil
			}
			if !utf8.Valid(chunk) {
				for text := range bytes.Lines(chunk) {
					if !utf8.Valid(text) {
						break
					}
					line++
				}
				facts.badLine = line
				return nil
			}
			line += bytes.Count(chunk, []byte("\n"))
		}
		return chunks.Err()
	})
	return facts, err
}

// wholeRunes splits into chunks that do not end inside a character.
func wholeRunes(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	for back := 1; !atEOF && back < utf8.UTFMax && back <= len(data); back++ {
		if tail := data[len(data)-back:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			end = len(data) - back
		}
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// plainLineEnds turns CR LF and CR into LF. That holds within cells too, so that
// a file saved on another system has the same values.
type plainLineEnds struct{ transform.NopResetter }

func (plainLineEnds) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	read = min(len(src), len(dst))
	if read < len(src) {
		err = transform.ErrShortDst
	}
	if read > 0 && src[read-1] == '\r' && (err != nil || !atEOF) {
		if read--; err == nil {
			err = transform.ErrShortSrc
		}
	}
	plain := bytes.ReplaceAll(bytes.ReplaceAll(src[:read], []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return copy(dst, plain), read, err
}
