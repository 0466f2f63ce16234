package submit

import "testing"

func TestGet(t *testing.T) {
	d := Parse("\ufeffBase = logs\r\n# error = no\nerror = $(base)/$(Cluster).$(other:0)\\\n.err\n+Site = \"a\"\nMY.site = \"b\"\n" +
		"arguments = -n $$(Memory) $(unknown)\narguments = $(arguments) -v\nloop = $(loop)\nQueue 2\nbase = late\n")
	outside := func(name string) (string, bool) { return "7", name == "Cluster" }
	for name, want := range map[string]string{
		"ERROR": "logs/7.0.err", "site": `"b"`, "arguments": "-n $$(Memory) $(unknown) -v", "loop": "$(loop)",
		"absent": "", "Cluster": "7",
	} {
		if got := d.Get(name, outside); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestVariable(t *testing.T) {
	for _, environment := range []string{`"XLOG=no LOG='/a/b' C=1"`, `XLOG=no; LOG=/a/b;C=1`} {
		if got := Variable(environment, "LOG"); got != "/a/b" {
			t.Errorf("in %s, got %q", environment, got)
		}
	}
}
