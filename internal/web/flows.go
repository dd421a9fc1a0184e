package web

import (
	"database/sql"
	"fmt"
	"math"
	"slices"

	"asof/internal/query"
)

// The measures of a flow diagram, in pixels. Each place has room for its label.
const (
	ribbonsHeight = 150
	heightPerFlow = 18
	placeGap      = 6
	labelHeight   = 32
)

// flowDiagram has ribbons from each value at the time to the values of today. The chart library has no such picture.
type flowDiagram struct {
	From, To []place
	Ribbons  []ribbon
	Height   float64
	// IsPart is set if there are smaller flows too.
	IsPart bool
}

type place struct {
	Name                string
	Top, Height, Amount float64
	Colour              int
}

type ribbon struct {
	// Path runs across a width of 100.
	Path, Title string
	Colour      int
}

func (p place) Brief() string { return brief(p.Amount) }

func (m *misstatement) drawFlows(flows []query.Figure) (d flowDiagram) {
	var whole, facts float64
	for _, flow := range flows {
		whole, facts = whole+math.Abs(amount(flow.Misplaced)), facts+amount(flow.MisplacedFacts)
	}
	d.IsPart = facts < amount(m.Total.MisplacedFacts)
	if whole == 0 {
		return d
	}
	widths := make([]float64, len(flows))
	for i, flow := range flows {
		widths[i] = max(1.5, max(ribbonsHeight, heightPerFlow*float64(len(flows)))*math.Abs(amount(flow.Misplaced))/whole)
	}
	var starts, ends []float64
	from, to := func(f query.Figure) sql.NullString { return f.Value }, func(f query.Figure) sql.NullString { return f.ReportedUnder }
	d.From, starts = m.stack(flows, widths, from, to)
	d.To, ends = m.stack(flows, widths, to, from)
	for _, p := range slices.Concat(d.From, d.To) {
		d.Height = max(d.Height, p.Top+(p.Height+max(p.Height, labelHeight))/2)
	}
	for i, flow := range flows {
		a, b, width := starts[i], ends[i], widths[i]
		d.Ribbons = append(d.Ribbons, ribbon{
			Path:   fmt.Sprintf("M0 %.1[1]fC50 %.1[1]f 50 %.1[2]f 100 %.1[2]fV%.1[4]fC50 %.1[4]f 50 %.1[3]f 0 %.1[3]fZ", a, b, a+width, b+width),
			Title:  m.Name(flow.Value) + " → " + m.Name(flow.ReportedUnder) + ": " + grouped(flow.Misplaced),
			Colour: m.rank(flow.Value) % barColours,
		})
	}
	return d
}

// stack lays out one side, and gives the top of each ribbon there. Those of one place are in the order of their other ends.
func (m *misstatement) stack(flows []query.Figure, widths []float64, own, other func(query.Figure) sql.NullString) (places []place, tops []float64) {
	order, tops := make([]int, len(flows)), make([]float64, len(flows))
	for i := range order {
		order[i] = i
	}
	ranks := func(i int) []int { return []int{m.rank(own(flows[i])), m.rank(other(flows[i]))} }
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(ranks(a), ranks(b)) })
	for free := 0.0; len(order) > 0; {
		value := own(flows[order[0]])
		p, count := place{Name: m.Name(value), Colour: m.rank(value) % barColours}, 0
		for ; count < len(order) && own(flows[order[count]]) == value; count++ {
			i := order[count]
			tops[i], p.Height, p.Amount = p.Height, p.Height+widths[i], p.Amount+amount(flows[i].Misplaced)
		}
		room := max(p.Height, labelHeight)
		p.Top, free = free+(room-p.Height)/2, free+room+placeGap
		for _, i := range order[:count] {
			tops[i] += p.Top
		}
		places, order = append(places, p), order[count:]
	}
	return places, tops
}

// rank gives a value the same place and colour on both sides.
func (m *misstatement) rank(value sql.NullString) int {
	if i := slices.IndexFunc(m.Values, func(f query.Figure) bool { return f.Value == value }); i >= 0 {
		return i
	}
	return len(m.Values) + slices.IndexFunc(m.Flows, func(f query.Figure) bool { return f.Value == value || f.ReportedUnder == value })
}
