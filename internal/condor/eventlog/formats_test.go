package eventlog

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"slices"
	"stampede/internal/condor"
	"stampede/internal/condor/stamp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type object = map[string]any

const table = "\n\tPartitionable Resources :    Usage  Request Allocated \n"

// records has each record in text, after its stamp, and as attributes.
var records = []struct {
	text string
	ad   object
	want Event
}{
	{"Job submitted from host: <10.0.0.1:1?alias=ap>\n    DAG Node: a", object{"SubmitHost": "<10.0.0.1:1?alias=ap>", "LogNotes": "DAG Node: a"},
		Event{Code: Submit, Host: "ap", Address: "10.0.0.1", Node: "a"}},
	{"Cluster submitted from host: <10.0.0.1:1>\n" + `    [ JobBatchName = "x; \"y\""; DAGNodeName = "a" ]`,
		object{"SubmitHost": "<10.0.0.1:1>", "StructuredNotes": object{"JobBatchName": `x; "y"`, "DAGNodeName": "a"}},
		Event{Code: FactoryBegan, Host: "10.0.0.1", Address: "10.0.0.1", Node: "a", Details: &Details{Batch: `x; "y"`}}},
	{"Job executing on host: <10.0.0.2:1?a=b&c=d>\n\tSlotName: slot1@g@n1\n\tGLIDEIN_Site = \"East\"\n\tGPUs = 1\n\tMemory = 256",
		object{"ExecuteHost": "<10.0.0.2:1?a=b&c=d>", "SlotName": "slot1@g@n1", "ExecuteProps": object{"GLIDEIN_Site": "East", "GPUs": 1, "Memory": 256}},
		Event{Code: Execute, Host: "n1", Address: "10.0.0.2", Details: &Details{Site: "East"},
			Usage: &Usage{Memory: Resource{Allocated: 256}, GPUs: Resource{Allocated: 1}}}},
	{"Job submitted from host: <10.0.0.1:1>\n    Submitted again by Stampede, from copy 0a1b",
		object{"SubmitHost": "<10.0.0.1:1>", "UserNotes": "Submitted again by Stampede, from copy 0a1b"},
		Event{Code: Submit, Host: "10.0.0.1", Address: "10.0.0.1", Details: &Details{Copy: "0a1b"}}},
	{"Job was evicted.\n\t(0) Job terminated and was requeued\n\t0  -  Run Bytes Sent By Job\n\t(0) Abnormal termination (signal 4)\n\t(0) No core file\n\tagain",
		object{"TerminatedAndRequeued": true, "TerminatedNormally": false, "TerminatedBySignal": 4, "Reason": "again"},
		Event{Code: Evicted, Requeued: true, Signal: 4, Reason: "again"}},
	{"Job was evicted. Code 34 Subcode 102\n\t(0) CPU times\n\tReason: Error from slot1@n1: too big : sorry" + table + "\t   Memory (MB)          :    71          48       128 ",
		object{"ReasonCode": 34, "ReasonSubCode": 102, "Reason": "Error from slot1@n1: too big : sorry", "MemoryUsage": 71, "RequestMemory": 48, "Memory": 128},
		Event{Code: Evicted, HoldCode: 34, HoldSubcode: 102, Reason: "Error from slot1@n1: too big : sorry", Host: "n1",
			Usage: &Usage{Memory: Resource{71, 48, 128, true}}}},
	{"Job terminated.\n\t(1) Normal termination (return value 2)\n\t\tUsr 1 00:01:01, Sys 0 00:00:02  -  Run Remote Usage\n\t\tUsr 9 00:00:00, Sys 0 00:00:00  -  Total Remote Usage" + table +
		"\t   Cpus                 :                 1         2\n\t   Gpus (Average)       :     0.5         4         4 \"a,b\"\n\t   Disk (KB)            :                           7\n\t   TimeExecute (s)      :        9    ",
		object{"TerminatedNormally": true, "ReturnValue": 2, "RunRemoteUsage": "Usr 1 00:01:01, Sys 0 00:00:02", "RequestCpus": 1, "Cpus": 2,
			"GpusUsage": 0.5, "RequestGpus": 4, "Gpus": 4, "Disk": 7, "TimeExecuteUsage": 9},
		Event{Code: Terminated, ExitCode: 2, Usage: &Usage{CPUs: Resource{0, 1, 2, false}, GPUs: Resource{0.5, 4, 4, true},
			Disk: Resource{Allocated: 7}, CPUSeconds: 86463, ExecuteSeconds: 9}}},
	{"Image size of job updated: 9\n\t0  -  MemoryUsage of job (MB)", object{"MemoryUsage": 0}, Event{Code: ImageSize, Usage: &Usage{Memory: Resource{Measured: true}}}},
	{"Shadow exception!\n\tError from n2.example.org: no\n   more\n\t0  -  Run Bytes Sent By Job", object{"Message": "Error from n2.example.org: no\n   more"},
		Event{Code: ShadowException, Host: "n2.example.org", Reason: "Error from n2.example.org: no\nmore"}},
	{"Job was held.\n\tfailure at execution point while sending\n\tCode 13 Subcode 2",
		object{"HoldReason": "failure at execution point while sending", "HoldReasonCode": 13, "HoldReasonSubCode": 2},
		Event{Code: Held, Reason: "failure at execution point while sending", HoldCode: 13, HoldSubcode: 2}},
	{"Warning from starter on slot1@n1:\n\tslow", object{"Daemon": "starter", "ExecuteHost": "slot1@n1", "ErrorMsg": "slow", "CriticalError": 0},
		Event{Code: RemoteError, Warning: true, Host: "n1", Reason: "slow"}},
	{"Job disconnected, attempting to reconnect\n    closed\n    Trying to reconnect to slot1@n1 <10.0.0.2:1>",
		object{"DisconnectReason": "closed", "StartdName": "slot1@n1", "StartdAddr": "<10.0.0.2:1>"},
		Event{Code: Disconnected, Host: "n1", Address: "10.0.0.2", Reason: "closed"}},
	{"Job reconnected to slot1@n1\n    startd address: <10.0.0.2:1>\n    starter address: <10.0.0.2:2>", object{"StartdName": "slot1@n1", "StartdAddr": "<10.0.0.2:1>"},
		Event{Code: Reconnected, Host: "n1", Address: "10.0.0.2"}},
	{"Job reconnection failed\n    gone\n    Can not reconnect to slot1@n1, rescheduling job", object{"Reason": "gone", "StartdName": "slot1@n1"},
		Event{Code: ReconnectFailed, Host: "n1", Reason: "gone"}},
	{"Job ad information event triggered.\nJOB_GLIDEIN_Site = \"$$(GLIDEIN_Site:Unknown)\"\nMachineAttrGLIDEIN_ResourceName0 = \"CE1\"\nMachineAttrGLIDEIN_ResourceName1 = \"old\"\nTriggerEventTypeNumber = 1",
		object{"JOB_GLIDEIN_Site": "Unknown", "MachineAttrGLIDEIN_ResourceName0": "CE1", "TriggerEventTypeNumber": 1},
		Event{Code: JobAd, Details: &Details{ResourceName: "CE1", Trigger: Execute}}},
	{"Cluster removed\n\tMaterialized 6 jobs from 2 items.\tComplete", object{"NextProcId": 6, "NextRow": 2, "Completion": 2},
		Event{Code: FactoryEnded, Details: &Details{Jobs: 6, Items: 2, Completion: "Complete"}}},
	{"Job Materialization Paused\n\tbad row\n\tPauseCode 1\n\tHoldCode 3", object{"Reason": "bad row", "PauseCode": 1, "HoldCode": 3},
		Event{Code: FactoryPaused, Reason: "bad row", HoldCode: 3, Details: &Details{PauseCode: 1}}},
	{"Started transferring input files\n\tTransferring to host: <10.0.0.2:1?alias=n1>", object{"Type": 2, "Host": "<10.0.0.2:1?alias=n1>"},
		Event{Code: FileTransfer, Transfer: InputStarted, Host: "n1", Address: "10.0.0.2"}},
}

func asXML(o object, indent string) string {
	text := "<c>\n"
	for _, name := range slices.Sorted(maps.Keys(o)) {
		element := fmt.Sprintf("<r>%v</r>", o[name])
		switch value := o[name].(type) {
		case object:
			element = asXML(value, indent+"    ")
		case string:
			element = "<s>" + html.EscapeString(value) + "</s>"
		case bool:
			element = fmt.Sprintf(`<b v="%.1s"/>`, fmt.Sprint(value))
		}
		text += fmt.Sprintf("%s    <a n=%q>%s</a>\n", indent, name, element)
	}
	return text + indent + "</c>"
}

// formats returns a record in text, JSON, JSON on one line, and XML, and the event that it is.
func formats(i int) ([]string, Event) {
	const at = "2024-03-04T06:24:19"
	r := records[i]
	o := object{"EventTypeNumber": r.want.Code, "Cluster": 7, "Proc": 1, "EventTime": at}
	maps.Copy(o, r.ad)
	indented, _ := json.MarshalIndent(o, "", "  ")
	compact, _ := json.Marshal(o)
	r.want.ID = condor.JobID{Cluster: 7, Proc: 1}
	r.want.Stamp, _, _ = stamp.Cut(at)
	return []string{fmt.Sprintf("%03d (007.001.000) %s %s\n...", r.want.Code, at, r.text), string(indented), string(compact), asXML(o, "")}, r.want
}

func feed(p *Parser, text string) (events []Event, errs int) {
	for line := range strings.SplitSeq(text, "\n") {
		e, done, err := p.Feed(line)
		if done {
			events = append(events, e)
		}
		if err != nil {
			errs++
		}
	}
	return events, errs
}

func TestEveryFormatGivesTheSameEvent(t *testing.T) {
	for i := range records {
		texts, want := formats(i)
		for _, text := range texts {
			got, errs := feed(&Parser{}, text)
			if diff := cmp.Diff([]Event{want}, got); diff != "" || errs > 0 || !IsLog(text) {
				t.Errorf("%s\n%d errors, %s", text, errs, diff)
			}
		}
	}
	if IsLog("{\n  \"jobs\": 3\n}") {
		t.Error("any JSON passes for a log")
	}
}

func TestAnUnfinishedLineClosesARecordOnce(t *testing.T) {
	texts, _ := formats(2)
	for _, text := range slices.Delete(texts, 2, 3) {
		var p Parser
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if p.Closes(line) != (i == len(lines)-1) {
				t.Errorf("wrong about %q", line)
			}
			p.Feed(line)
		}
		if _, done, err := p.Feed(lines[len(lines)-1]); done || err != nil {
			t.Errorf("the last line again gives %v, %v", done, err)
		}
	}
}

func TestARecordCutShortCostsNoOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		format := random.IntN(4)
		damaged, _ := formats(random.IntN(len(records)))
		whole, want := formats(random.IntN(len(records)))
		text := damaged[format][:random.IntN(len(damaged[format]))] + "\n" + whole[format]
		if got, _ := feed(&Parser{}, text); len(got) == 0 || !cmp.Equal(want, got[len(got)-1]) {
			t.Fatalf("%s\ngives %+v", text, got)
		}
	}
}

func TestBy(t *testing.T) {
	for _, c := range []struct {
		event Event
		actor Actor
		user  string
	}{
		{Event{Code: Aborted, Reason: "via condor_rm (by user ann)"}, ByPerson, "ann"},
		{Event{Code: Aborted, Reason: "DAG Abort: exiting (by user ann)"}, ByDAGMan, ""},
		{Event{Code: Aborted, Reason: "Job removed by SYSTEM_PERIODIC_REMOVE"}, ByPoolRule, ""},
		{Event{Code: Held, HoldCode: 3}, ByJobRule, ""},
		{Event{Code: Held, HoldCode: 34}, ByOther, ""},
	} {
		if actor, user := c.event.By(); actor != c.actor || user != c.user {
			t.Errorf("%+v: got %v, %q", c.event, actor, user)
		}
	}
}

func TestSiteIsTheFinerName(t *testing.T) {
	e := Event{Details: &Details{Site: "East", ResourceName: "CE1"}}
	if name, attribute := e.Site(); name != "CE1" || attribute != "GLIDEIN_ResourceName" {
		t.Error(name, attribute)
	}
}

func TestHostInReason(t *testing.T) {
	for reason, want := range map[string]string{
		"sending files to execution point slot1_3@n4.example.org. Details: none": "n4.example.org",
		"failure at execution point n4.example.org using protocol https":         "n4.example.org",
		"sending files to execution point. Details: none":                        "",
		"Cannot pull image: Error from server: denied":                           "",
	} {
		if got := HostInReason(reason); got != want {
			t.Errorf("%q: got %q", reason, got)
		}
	}
}

func FuzzFeedAnyFormat(f *testing.F) {
	for i := range records {
		texts, _ := formats(i)
		f.Add(texts[i%len(texts)])
	}
	f.Fuzz(func(t *testing.T, damage string) {
		texts, want := formats(2)
		for _, text := range texts {
			if got, _ := feed(&Parser{}, damage+"\n...\n"+text); len(got) == 0 || !cmp.Equal(want, got[len(got)-1]) {
				t.Fatalf("the next record is %+v", got)
			}
		}
	})
}
