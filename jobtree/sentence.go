package jobtree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxSpelledOut is the most levels that a sentence names.
const maxSpelledOut = 4

// narrate writes the sentence of a node, and of all below it, from the conditions that lead to it.
func narrate(node *Node, path []*Condition) {
	counts := fmt.Sprintf("%d of %d attempts failed (%.0f%%).", node.Failures, node.Attempts, 100*node.FailureRate())
	if node.Sentence = "In all, " + counts; len(path) > 0 {
		node.Sentence = "Where " + strings.Join(clauses(path), " and ") + ", " + counts
	}
	for _, child := range node.Children {
		narrate(child, append(slices.Clip(path), child.Condition))
	}
}

// clauses gives one clause for each variable. A later condition on it narrows an earlier one, and so replaces it.
func clauses(path []*Condition) []string {
	var said []string
	for _, factor := range factors {
		for _, condition := range slices.Backward(path) {
			if condition.Variable == factor.name {
				said = append(said, "the "+factor.noun+" is "+oneOf(condition.Levels, factor.plural))
				break
			}
		}
	}
	var from, to string
	for _, condition := range path {
		if condition.AtLeast != nil {
			from = seconds(*condition.AtLeast)
		} else if condition.Below != nil {
			to = seconds(*condition.Below)
		}
	}
	switch {
	case from != "" && to != "":
		said = append(said, "the wait in the queue is between "+from+" and "+to)
	case from != "":
		said = append(said, "the wait in the queue is at least "+from)
	case to != "":
		said = append(said, "the wait in the queue is under "+to)
	}
	return said
}

func oneOf(levels []string, plural string) string {
	switch last := len(levels) - 1; {
	case last == 0:
		return levels[0]
	case last < maxSpelledOut:
		return strings.Join(levels[:last], ", ") + " or " + levels[last]
	default:
		return fmt.Sprintf("one of %d %s (%s, %s, ...)", len(levels), plural, levels[0], levels[1])
	}
}

func seconds(value float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " s"
}
