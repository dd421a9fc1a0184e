package web

import (
	"errors"
	"html/template"
	"math"
	"slices"
	"strconv"

	"github.com/go-analyze/charts"

	"asof/internal/report"
)

// pair is a value's amount at the time and by today's value.
type pair struct {
	label     string
	then, now float64
}

func (p pair) size() float64 { return max(math.Abs(p.then), math.Abs(p.now)) }

// pairedBars draws for a wide screen and again for a narrow one, on which the first would be too small to read.
func pairedBars(pairs []pair) (template.HTML, error) {
	if len(pairs) == 0 {
		return "", nil
	}
	wide, wideErr := drawPairs(pairs, 520, 26)
	narrow, narrowErr := drawPairs(pairs, 310, 14)
	return wide + narrow, errors.Join(wideErr, narrowErr)
}

// drawPairs takes colours that only stand for roles: page.css knows them, and paints each for light or dark.
func drawPairs(pairs []pair, width, longestLabel int) (template.HTML, error) {
	role := func(n uint8) charts.Color { return charts.ColorRGB(1, 1, n) }
	ink, rule, then, now := role(1), role(2), role(3), role(4)
	var labels []string
	series := make([][]float64, 2)
	for _, p := range slices.Backward(pairs) { // the library draws from the bottom up
		labels, series[0], series[1] = append(labels, report.Clipped(p.label, longestLabel)), append(series[0], p.then), append(series[1], p.now)
	}
	font := charts.FontStyle{FontSize: 10, FontColor: ink}
	chart := charts.NewBarChartOptionWithData(series)
	chart.Theme = charts.MakeTheme(charts.ThemeOption{
		BackgroundColor: charts.ColorTransparent, TextColor: ink, AxisStrokeColor: rule, AxisSplitLineColor: rule, SeriesColors: []charts.Color{then, now},
	})
	chart.Horizontal, chart.Padding, chart.BarMargin = true, charts.NewBox(8, 4, 44, 4), new(0.04)
	chart.CategoryAxis = charts.CategoryAxisOption{Labels: labels, LabelCount: len(labels), LabelFontStyle: font}
	all := slices.Concat(series[0], series[1], []float64{0})
	lowest, highest := slices.Min(all), slices.Max(all)
	if lowest == highest {
		highest = 1
	}
	chart.ValueAxis = []charts.ValueAxisOption{{Show: new(false), SplitLineShow: new(false), Min: &lowest, Max: &highest}}
	for i := range chart.SeriesList {
		chart.SeriesList[i].Label = charts.SeriesLabel{Show: new(true), FontStyle: font, ValueFormatter: brief}
	}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: width, Height: 8 + max(46*len(pairs), min(64*len(pairs), 230))})
	if err := painter.BarChart(chart); err != nil {
		return "", err
	}
	picture, err := painter.Bytes()
	return template.HTML(picture), err // the library escapes the labels
}

// brief gives an amount to about three digits.
func brief(value float64) string {
	units := []string{"", "k", "M", "B", "T"}
	for ; math.Abs(value) >= 999.5 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + units[0]
}
