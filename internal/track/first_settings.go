package track

import "asof/internal/history"

// FirstSettings returns the settings that these options give a new history of these columns.
func (o Options) FirstSettings(columns []string) history.Settings {
	return o.over(firstSettings(), columns)
}
