package dag

import (
	"io/fs"
	"testing"
)

func reading(files map[string]string) func(string) (string, error) {
	return func(path string) (string, error) {
		if text, exists := files[path]; exists {
			return text, nil
		}
		return "", fs.ErrNotExist
	}
}

// FuzzParse checks that any three files, which may include each other, give a graph that is whole.
func FuzzParse(f *testing.F) {
	f.Add("JOB x x.sub DIR d NOOP\nSPLICE s b\nINCLUDE c\nPARENT x CHILD s\nRETRY ALL_NODES 2 UNLESS-EXIT 3\n",
		"job y {\n executable = y\n}\nVARS y k=\"v \\\" w\"\nSCRIPT DEFER 1 2 POST y p\nSUBDAG EXTERNAL z z.dag DONE",
		"SUBMIT-DESCRIPTION d @=end\n@end\nFINAL f \\\n d\nABORT-DAG-ON x 1 RETURN 2\n# Created 1/2/2024 03:04:05 UTC\nDONE x")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		d, err := Parse("a", reading(map[string]string{"a": a, "b": b, "c": c}))
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range d.Nodes {
			if n.Name == "" || n.Retries < 0 || d.Node(n.Name) != n {
				t.Fatalf("bad node %+v", n)
			}
		}
		for _, e := range d.Edges {
			if d.Node(e.Parent.Name) != e.Parent || d.Node(e.Child.Name) != e.Child {
				t.Fatalf("edge from %q to %q leaves the graph", e.Parent.Name, e.Child.Name)
			}
		}
		if ParseRescue(c).Done[""] {
			t.Fatal("a node without a name is done")
		}
	})
}
