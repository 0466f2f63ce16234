package pages

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"stampede/internal/phrase"
	"stampede/internal/tally"
	"stampede/rootcause"
)

// The grid shows the worst hosts and job names one by one, and sums the rest, so its size is bounded.
const (
	gridHosts = 14
	gridNames = 10
)

// grid is attempts by host and job name.
type grid struct {
	Names      []string
	OtherNames int // summed in one more column
	Rows       []gridRow
}

type gridRow struct {
	rootcause.Host
	Others int // if it sums that many hosts
	Cells  []gridCell
}

type gridCell struct {
	tally.Count
	JobName string // empty if it sums several
}

// Heat is the cell's shade, from 0 for no failure to 4 for over three quarters.
func (c gridCell) Heat() int { return int(math.Ceil(4 * phrase.Share(c.Failed, c.Total()))) }

// newGrid takes hosts worst first. The grid has no rows if no attempt has a known host.
func newGrid(hosts []rootcause.Host, counts *tally.Tally) grid {
	if len(counts.Cells) == 0 {
		return grid{}
	}
	names := capped(slices.SortedFunc(maps.Keys(counts.Names), func(a, b string) int {
		x, y := counts.Names[a], counts.Names[b]
		return cmp.Or(y.Failed-x.Failed, y.Total()-x.Total(), cmp.Compare(a, b))
	}), gridNames)
	g := grid{Names: names.Rows, OtherNames: names.More}
	blank := make([]gridCell, len(names.Rows)+min(names.More, 1))
	for i, name := range names.Rows {
		blank[i].JobName = name
	}
	shown, rows := capped(hosts, gridHosts), map[string]int{}
	for i, host := range shown.Rows {
		g.Rows, rows[host.Name] = append(g.Rows, gridRow{Host: host, Cells: slices.Clone(blank)}), i
	}
	if shown.More > 0 {
		g.Rows = append(g.Rows, gridRow{Others: shown.More, Cells: blank})
	}
	for cell, count := range counts.Cells {
		row, named := rows[cell.Host]
		if !named {
			row = len(shown.Rows)
		}
		column := slices.Index(g.Names, cell.JobName)
		if column < 0 {
			column = len(g.Names)
		}
		if row < len(g.Rows) { // else the host is newer than the report
			sum := &g.Rows[row].Cells[column]
			sum.Count = sum.Plus(count)
		}
	}
	return g
}
