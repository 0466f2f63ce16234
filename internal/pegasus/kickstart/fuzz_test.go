package kickstart

import (
	"slices"
	"strings"
	"testing"
)

const yamlRecord = `- invocation: True
  transformation: "sim::grid:1"
  derivation: "ID7"
  resource: "pool"
  hostaddr: 10.0.0.7
  hostname: n7.example.org
  user: ann
  mainjob:
    start: 2024-03-04T06:24:19.250-08:00
    duration: 2.500
    usage:
      utime: 1.500
      stime: 0.250
      maxrss: 2048
    status:
      raw: 512
      regular_exitcode: 2
    executable:
      file_name: /bin/grid
      mode: 0o100755
    argument_vector:
      - -n
      - "two words"
  cwd: /scratch/7
  usage:
    utime: 9.000
  machine:
    uname_system: linux
    uname_release: 6.1
    uname_machine: x86_64
    ram_total: 4096
  files:
    grid.dat:
      size: 12
      user: ann
      output: True
      sha256: abc
      checksum_timing: 0.01
    stderr:
      data: |
        no such cell

          at row 3
  environment:
    "TOKEN": "hunter2"
`

const xmlSample = `<?xml version="1.0" encoding="ISO-8859-1"?>
<invocation transformation="sim::grid:1" derivation="ID7" resource="pool" hostaddr="10.0.0.7" hostname="n7.example.org" user="ann">
  <mainjob start="2024-03-04T06:24:19.250-08:00" duration="2.500">
    <usage utime="1.500" stime="0.250" maxrss="2048"/>
    <status raw="512"><regular exitcode="2"/></status>
    <statcall><file name="/bin/grid"/></statcall>
    <argument-vector><arg nr="1">-n</arg><arg nr="2">two words</arg></argument-vector>
  </mainjob>
  <cwd>/scratch/7</cwd>
  <usage utime="9.000"/>
  <machine><uname system="linux" release="6.1" machine="x86_64"/><linux><ram total="4096"/></linux></machine>
  <statcall id="final" lfn="grid.dat"><statinfo size="12" user="ann"/><checksum value="abc" timing="0.01"/></statcall>
  <statcall id="stderr"><data>no such cell

  at row 3
</data></statcall>
  <environment><env key="TOKEN">hunter2</env></environment>
</invocation>
`

// FuzzParse checks that no damage costs the record after it, and that where both the scanner and the full YAML parser
// accept a text, they read the same.
func FuzzParse(f *testing.F) {
	f.Add(yamlRecord)
	f.Add(xmlSample)
	f.Add("- a:\n    b: |\n      x\n    c:\n      - d\n  e: \"f\"\n")
	f.Add("[cluster-summary stat=\"ok\", duration=1.5]\n- integrity_summary:\n    failed: 1\n: Executing on host a IP=b\nPegasusLite: exitcode 1")
	f.Fuzz(func(t *testing.T, text string) {
		ParseWrapper(text)
		records := Parse(text + "\n" + xmlSample).Records
		if len(records) == 0 || records[len(records)-1].Task != "ID7" {
			t.Fatalf("the last record is lost: %+v", records)
		}
		var scanned, parsed []string
		into := func(list *[]string) visitor {
			return func(path []string, value string) { *list = append(*list, strings.Join(path, "/")+"="+value) }
		}
		if scanYAML(text, false, into(&scanned)) && walkYAML(text, into(&parsed)) == nil && !slices.Equal(scanned, parsed) {
			t.Fatalf("scanned %q, parsed %q", scanned, parsed)
		}
	})
}
