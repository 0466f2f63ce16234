package braindump

import "testing"

func TestBothFormsReadAlike(t *testing.T) {
	for _, text := range []string{
		"\ufeffdax_label: \"my run\"\r\ntimestamp: \"20240303T222419-0800\"\r\ngrid_dn: null\r\nplanner_arguments: \" --dir x \"",
		"label my run\npegasus_wf_time 20240303T222419-0800\ngrid_dn null\nplanner_arguments \"--dir x \"\n",
	} {
		b := Parse(text)
		planned, _ := b.Planned()
		_, offset := planned.Zone()
		if b["dax_label"] != "my run" || b["grid_dn"] != "" || b["planner_arguments"] != "--dir x" ||
			planned.Unix() != 1709533459 || offset != -8*3600 {
			t.Errorf("got %q, planned %v", b, planned)
		}
	}
}
