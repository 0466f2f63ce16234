package jobtree_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"stampede/jobtree"
	"stampede/workflow"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// attempt makes an ended attempt. A negative delay is unknown.
func attempt(name, host string, delay float64, failed bool) *workflow.Attempt {
	a := &workflow.Attempt{Job: &workflow.Job{Name: name}, Host: host, Outcome: workflow.Success}
	if failed {
		a.Outcome = workflow.Failure
	}
	if delay >= 0 {
		a.Submitted, a.Delay = time.Unix(1e9, 0), time.Duration(delay*1000+0.5)*time.Millisecond
		a.Started = a.Submitted.Add(a.Delay)
	}
	return a
}

func readCSV(t *testing.T, name string) [][]string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".csv")
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records[1:]
}

func nodesOf(node *jobtree.Node) []*jobtree.Node {
	nodes := []*jobtree.Node{node}
	for _, child := range node.Children {
		nodes = append(nodes, nodesOf(child)...)
	}
	return nodes
}

// asRpart gives a node's ID, counts, variable and sides as the reference files do.
func asRpart(node *jobtree.Node) string {
	fields := []string{strconv.Itoa(node.ID), strconv.Itoa(node.Attempts), strconv.Itoa(node.Failures), "", "", ""}
	for i, child := range node.Children {
		c := child.Condition
		fields[3], fields[4+i] = c.Variable, strings.Join(c.Levels, " ")
		if c.Below != nil {
			fields[4+i] = fmt.Sprintf("<%.6g", *c.Below)
		} else if c.AtLeast != nil {
			fields[4+i] = fmt.Sprintf(">=%.6g", *c.AtLeast)
		}
	}
	return strings.Join(fields, ",")
}

func TestGrowsTheTreesOfRpart(t *testing.T) {
	methods := []struct {
		name string
		fit  func([]*workflow.Attempt) *jobtree.Tree
	}{{"class", jobtree.FitClassification}, {"anova", jobtree.Fit}}
	for _, table := range []string{"bad_host", "name_and_delay", "name_on_hosts", "noise_many_hosts"} {
		var attempts []*workflow.Attempt
		for _, r := range readCSV(t, table) {
			delay, _ := strconv.ParseFloat(r[3], 64)
			a := attempt(r[0], r[2], delay, r[4] == "1")
			a.Job.Type = r[1]
			attempts = append(attempts, a)
		}
		for column, method := range methods {
			t.Run(table+"/"+method.name, func(t *testing.T) {
				tree := method.fit(attempts)
				var got, want []string
				for _, node := range nodesOf(tree.Root) {
					got = append(got, asRpart(node))
				}
				for _, r := range readCSV(t, table+".tree") {
					if r[0] == method.name {
						want = append(want, strings.Join(append(r[1:4:4], r[5:8]...), ","))
					}
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Fatal(diff)
				}
				for i, r := range readCSV(t, table+".leaves") {
					if leaf := strconv.Itoa(tree.Leaf(attempts[i]).ID); leaf != r[1+column] {
						t.Errorf("row %d is in leaf %s, want %s", i+1, leaf, r[1+column])
					}
				}
			})
		}
	}
}

// noisy makes attempts with a bad job name and a harmful delay, of which a tenth lack a host and a tenth a delay.
func noisy(random *rand.Rand, n, hosts int) []*workflow.Attempt {
	attempts := make([]*workflow.Attempt, n)
	for i := range attempts {
		name, host, delay := random.IntN(12), fmt.Sprint("host", random.IntN(hosts)), float64(random.IntN(330)-30)
		if random.IntN(10) == 0 {
			host = ""
		}
		attempts[i] = attempt(fmt.Sprint("name", name), host, delay, name == 0 || delay > 280 || random.IntN(10) == 0)
	}
	return attempts
}

func TestAttemptsFallWhereTheyWereCountedEvenAfterJSON(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		attempts := noisy(random, random.IntN(400), 1+random.IntN(60))
		fitted := jobtree.Fit(attempts)
		text, err := json.Marshal(fitted)
		var tree jobtree.Tree
		if err != nil || json.Unmarshal(text, &tree) != nil {
			t.Fatalf("seed %d: the tree does not survive JSON: %v", seed, err)
		}
		for _, node := range nodesOf(tree.Root) {
			inside := 0
			for _, a := range attempts {
				if tree.Contains(node.ID, a) {
					inside++
				}
			}
			if inside != node.Attempts {
				t.Fatalf("seed %d: node %d counts %d attempts and contains %d", seed, node.ID, node.Attempts, inside)
			}
		}
		random.Shuffle(len(attempts), func(i, j int) { attempts[i], attempts[j] = attempts[j], attempts[i] })
		if diff := cmp.Diff(fitted, jobtree.Fit(attempts)); diff != "" {
			t.Fatalf("seed %d: the order of the attempts matters:\n%s", seed, diff)
		}
	}
}

func TestUnknownAndUnseenValuesFollowTheMajority(t *testing.T) {
	var attempts []*workflow.Attempt
	for i := range 30 {
		attempts = append(attempts, attempt("fit", []string{"a", "b", "b"}[i%3], 1, i%3 > 0))
	}
	attempts = append(attempts, &workflow.Attempt{Job: &workflow.Job{}, Outcome: workflow.Cancelled})
	tree := jobtree.Fit(attempts)
	for _, host := range []string{"", "new"} {
		if leaf := tree.Leaf(attempt("fit", host, -1, false)); leaf.ID != 3 || tree.Attempts != 30 {
			t.Errorf("host %q falls in leaf %d of a tree of %d attempts, want 3 and 30", host, leaf.ID, tree.Attempts)
		}
	}
}

func TestSentencesStayShortAmongThousandsOfHosts(t *testing.T) {
	tree := jobtree.Fit(noisy(rand.New(rand.NewPCG(1, 0)), 20_000, 5000))
	if len(tree.Root.Children) == 0 {
		t.Fatal("no split")
	}
	for _, node := range nodesOf(tree.Root) {
		if len(node.Sentence) > 250 {
			t.Errorf("too long: %s", node.Sentence)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			attempts := noisy(rand.New(rand.NewPCG(1, 0)), n, 2000)
			for b.Loop() {
				jobtree.Fit(attempts)
			}
		})
	}
}

func ExampleFit() {
	var attempts []*workflow.Attempt
	for i := range 60 {
		a := &workflow.Attempt{Job: &workflow.Job{Name: "align"}, Host: fmt.Sprint("node", i%4), Outcome: workflow.Success}
		if a.Host == "node3" {
			a.Outcome = workflow.Failure
		}
		attempts = append(attempts, a)
	}
	for _, leaf := range jobtree.Fit(attempts).Root.Children {
		fmt.Println(leaf.Sentence)
	}
	// Output:
	// Where the host is node0, node1 or node2, 0 of 45 attempts failed (0%).
	// Where the host is node3, 15 of 15 attempts failed (100%).
}
