package growth

import (
	"errors"
	"math"
	"slices"
	"stampede/internal/cart"
)

// node is a part of a tree, as a model file has it.
type node struct {
	Feature string  `json:"feature,omitempty"` // empty for a leaf
	AtMost  uint8   `json:"at_most,omitempty"` // the highest level that goes to Low
	Low     *node   `json:"low,omitempty"`
	High    *node   `json:"high,omitempty"`
	Risk    float64 `json:"risk,omitempty"` // of a leaf that alerts: the share of its readings that were labelled so
}

// remote is the level of the time left at which a job is no longer heading for its request: as long again as its age.
const remote = topLevel / 2

// fewestReadings show a trend. Two show only that a job has started up.
const fewestReadings = 3

// judge returns a start's risk after a reading, or 0 if it is normal. An alert stands while the job heads for its
// request, so that one slow reading does not clear it.
func (n *node) judge(f features, before float64) float64 {
	for n.Feature != "" {
		if f[slices.Index(featureNames[:], n.Feature)] <= n.AtMost {
			n = n.Low
		} else {
			n = n.High
		}
	}
	if f[leftOverall] >= remote || f[readings] < fewestReadings {
		return 0
	}
	return max(n.Risk, before)
}

// cuts returns the nodes that are no leaves.
func (n *node) cuts() []*node {
	if n.Feature == "" {
		return nil
	}
	return slices.Concat([]*node{n}, n.Low.cuts(), n.High.cuts())
}

func (n *node) check() error {
	switch {
	case n == nil:
		return errors.New("the tree of growth lacks a branch")
	case n.Risk < 0 || n.Risk > 1:
		return errors.New("a risk lies outside 0 to 1")
	case n.Feature == "":
		return nil
	case !slices.Contains(featureNames[:], n.Feature):
		return errors.New("the tree of growth asks for an unknown feature")
	}
	if err := n.Low.check(); err != nil {
		return err
	}
	return n.High.check()
}

// Readings of one job, and jobs of one run, are much alike, so a leaf must hold more of them than rpart asks for.
var treeOptions = cart.Options{MinSplit: 100, MinBucket: 50, Complexity: 0.005}

// tooLate is a share of a failed start's life, a little beyond that at which a warning is due.
const tooLate = 0.85

// fit labels the readings in the last share of each failed start's life alert, and all others normal. It leaves
// out those that come too late to be of use, which are many and easy, and would draw the cuts toward them.
func fit(samples []Sample, interval float64) *cart.Node {
	table := cart.Table{Factors: make([]cart.Factor, featureCount)}
	for _, s := range samples {
		for r := range s.readings {
			if s.Died && r.age > tooLate {
				break
			}
			row := cart.Row{Index: int32(len(table.Rows))}
			if s.Died && r.age >= 1-interval {
				row.Yes = 1
			}
			table.Rows = append(table.Rows, row)
			for i, level := range r.features {
				table.Factors[i].Ordered, table.Factors[i].Levels = true, append(table.Factors[i].Levels, int32(level))
			}
		}
	}
	return cart.Fit(table, treeOptions)
}

// treeOf returns the tree that alerts in the leaves where most readings were labelled so.
func treeOf(fitted *cart.Node) *node {
	if fitted.Children == nil {
		if risk := float64(fitted.Yes) / float64(max(fitted.Rows, 1)); risk > 0.5 {
			return &node{Risk: math.Round(100*risk) / 100}
		}
		return &node{}
	}
	low, high := treeOf(fitted.Children[0]), treeOf(fitted.Children[1])
	if *low == (node{}) && *high == (node{}) {
		return low
	}
	return &node{Feature: featureNames[fitted.Factor], AtMost: uint8(slices.Max(fitted.Levels[0])), Low: low, High: high}
}
