package source

import (
	"errors"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestAWorkbookWithoutStyles(t *testing.T) {
	book := excelize.NewFile()
	if err := book.SetSheetRow("Sheet1", "A1", &[]any{"a", 1.5}); err != nil {
		t.Fatal(err)
	}
	book.Styles.CellXfs = nil
	s := &sheet{book: book, name: "Sheet1"}
	var written strings.Builder
	if err := errors.Join(s.plainFormats(), s.writeCSV(t.Context(), &written)); err != nil || written.String() != "a,1.5\n" {
		t.Errorf("wrote %q, %v", written.String(), err)
	}
}
