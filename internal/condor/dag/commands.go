package dag

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// apply carries out a command on nodes that are already declared.
func (p *parser) apply(s *scope, text string) error {
	keyword, rest := cutWord(text)
	keyword = strings.ToUpper(keyword)
	if keyword == "PARENT" {
		return p.link(s, strings.Fields(rest))
	}
	if keyword == "SCRIPT" {
		for keyword != "PRE" && keyword != "POST" && keyword != "HOLD" { // past DEFER and DEBUG
			if rest == "" {
				return errors.New("SCRIPT needs PRE, POST or HOLD")
			}
			keyword, rest = cutWord(rest)
			keyword = strings.ToUpper(keyword)
		}
	}
	name, rest := cutWord(rest)
	edit, err := editFor(keyword, rest)
	if err != nil {
		return err
	}
	if strings.EqualFold(name, "ALL_NODES") {
		if p.commands += len(s.own) * (1 + strings.Count(rest, `="`)); p.commands > MaxCommands {
			return errTooManyCommands
		}
		for _, node := range s.own {
			if node.Role != "final" && node.Role != "service" {
				edit(node)
			}
		}
		return nil
	}
	node := p.dag.byName[s.prefix+name]
	if node == nil {
		return fmt.Errorf("no node is named %.80s", name)
	}
	edit(node)
	return nil
}

func editFor(keyword, rest string) (func(*Node), error) {
	switch keyword {
	case "PRE":
		return func(n *Node) { n.Pre = rest }, nil
	case "POST":
		return func(n *Node) { n.Post = rest }, nil
	case "HOLD":
		return func(*Node) {}, nil
	case "DONE":
		return func(n *Node) { n.Done = true }, nil
	case "VARS":
		vars, err := parseVars(rest)
		return func(n *Node) { n.Vars = append(n.Vars, vars...) }, err
	}
	first, second, err := numberAndOption(strings.Fields(rest))
	if err != nil {
		return nil, fmt.Errorf("%s needs a whole number, not %.80q", keyword, rest)
	}
	if keyword == "RETRY" {
		return func(n *Node) { n.Retries, n.UnlessExit = max(first, 0), second }, nil
	}
	return func(n *Node) { n.AbortOn, n.AbortReturn = &first, second }, nil
}

// numberAndOption reads "3" or "3 UNLESS-EXIT 2".
func numberAndOption(words []string) (first int, second *int, err error) {
	if len(words) == 0 {
		return 0, nil, errors.New("a number is missing")
	}
	if first, err = strconv.Atoi(words[0]); err != nil || len(words) < 3 || strings.HasPrefix(words[1], "#") {
		return first, nil, err
	}
	option, err := strconv.Atoi(words[2])
	return first, &option, err
}

func parseVars(text string) ([]Var, error) {
	word, rest := cutWord(text)
	if (strings.EqualFold(word, "APPEND") || strings.EqualFold(word, "PREPEND")) && !strings.HasPrefix(rest, "=") {
		text = rest
	}
	var vars []Var
	for text != "" && text[0] != '#' {
		name, rest, _ := strings.Cut(text, "=")
		rest, quoted := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`)
		end := 0
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		if !quoted || end >= len(rest) {
			return nil, errors.New(`VARS needs name="value"`)
		}
		vars = append(vars, Var{strings.TrimSpace(name), unescaper.Replace(rest[:end])})
		text = strings.TrimLeft(rest[end+1:], " \t")
	}
	return vars, nil
}

var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func (p *parser) link(s *scope, words []string) error {
	split := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "CHILD") })
	if split < 0 {
		return errors.New("PARENT needs CHILD")
	}
	parents, parentErr := p.resolve(s, words[:split], func(ends span) []*Node { return ends.last })
	children, childErr := p.resolve(s, words[split+1:], func(ends span) []*Node { return ends.first })
	if len(p.dag.Edges)+len(parents)*len(children) > MaxEdges {
		return fmt.Errorf("more edges than the limit of %d", MaxEdges)
	}
	for _, parent := range parents {
		for _, child := range children {
			p.dag.Edges = append(p.dag.Edges, Edge{parent, child})
		}
	}
	return errors.Join(parentErr, childErr)
}

func (p *parser) resolve(s *scope, names []string, side func(span) []*Node) (nodes []*Node, err error) {
	for _, name := range names {
		if node := p.dag.byName[s.prefix+name]; node != nil {
			nodes = append(nodes, node)
		} else if ends, spliced := s.splices[name]; spliced && len(nodes) < MaxNodes {
			nodes = append(nodes, side(ends)...)
		} else {
			err = fmt.Errorf("no node is named %.80s", name)
		}
	}
	return nodes, err
}
