package compat

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// plainRoutes are in no OpenAPI document. A page takes the parameters of the REST route that is named beside it.
var plainRoutes = map[string]string{
	"/":                          "/api/v1/workflows",
	"/workflows/{id}":            "",
	"/workflows/{id}/attempts":   "/api/v1/workflows/{id}/attempts",
	"/workflows/{id}/jobs":       "/api/v1/workflows/{id}/jobs",
	"/workflows/{id}/jobs/{job}": "",
	"/problems":                  "",
	"/hosts":                     "/api/v1/hosts",
	"/hosts/{name}":              "",
	"/alerts":                    "/api/v1/alerts",
	"/docs":                      "",
	"/healthz":                   "",
	"/metrics":                   "",
	"/openapi.json":              "",
}

var metricType = regexp.MustCompile(`(?m)^# TYPE (stampede_\w+) (\w+)$`)

// site is a running stampede-api.
type site struct {
	t     *testing.T
	url   string
	names *strings.Replacer // fills in the parameters of a path
}

func listServer(t *testing.T, p promises) {
	s, alert := startSite(t)
	p.addJSON(t, "stampede-api --on-alert ", alert)
	p.addJSON(t, "GET /healthz ", s.get("/healthz").body)
	document := p.addOpenAPI(t, s.get("/openapi.json").body)
	for route, twin := range plainRoutes {
		if whole := s.get(route); whole.status == http.StatusOK {
			p.add("GET %s answers with %s", route, whole.media)
			for _, parameter := range document.Paths[twin]["get"].Parameters {
				s.listParameter(p, route, parameter, whole)
			}
		}
	}
	header, _, _ := strings.Cut(s.get("/api/v1/workflows/{id}/attempts?format=csv").body, "\n")
	for i, column := range strings.Split(strings.TrimSpace(header), ",") {
		p.add("GET /api/v1/workflows/{id}/attempts?format=csv has %s in column %d", column, i+1)
	}
	for _, metric := range metricType.FindAllStringSubmatch(s.get("/metrics").body, -1) {
		p.add("GET /metrics has the %s %s", metric[2], metric[1])
	}
}

// listParameter gives a page nonsense. If it heeds the parameter, it refuses that or lists less.
func (s *site) listParameter(p promises, page string, q parameter, whole answer) {
	address := page + "?" + q.Name + "="
	a := s.get(address + "nonsense")
	if refused, shorter := a.status/100 == 4, a.status == http.StatusOK && a.rows() < whole.rows(); !refused && !shorter {
		return
	}
	p.add("GET %s heeds %s", page, q.Name)
	for _, choice := range q.Schema.choices() {
		if s.get(fmt.Sprint(address, choice)).status == http.StatusOK {
			p.add("GET %s query %s may be %v", page, q.Name, choice)
		}
	}
}

// serve starts a stampede-api on a free port.
func serve(t *testing.T, flags ...string) (*site, *exec.Cmd) {
	server := program(t, append([]string{"stampede-api", "--listen", "127.0.0.1:0"}, flags...)...)
	server.Stderr, server.WaitDelay = t.Output(), time.Second
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { server.Wait() })
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return &site{t, strings.TrimRight(greeting[strings.Index(greeting, "http"):], "/\n"), strings.NewReplacer()}, server
}

// startSite serves a run that has not ended and is in trouble, and returns the first alert about it.
func startSite(t *testing.T) (s *site, alert string) {
	dir := t.TempDir()
	run, mailbox := copyOfDemo(t, "two-black-holes", dir), filepath.Join(dir, "alerts")
	makeLive(t, filepath.Join(run, "broadband.dag"))
	s, _ = serve(t, "--tz", "UTC", "--watch", run, "--on-alert", "cat >> '"+mailbox+"'")
	eventually(t, "an alert comes", func() (whole bool) {
		text, _ := os.ReadFile(mailbox) // there is none before the first alert
		alert, _, whole = strings.Cut(string(text), "\n")
		return whole
	})
	id := s.first("/api/v1/workflows", "workflows", "id")
	s.names = strings.NewReplacer("{id}", id, "{job}", s.first("/api/v1/workflows/"+id+"/attempts", "attempts", "job"),
		"{name}", s.first("/api/v1/hosts", "hosts", "name"))
	return s, alert
}

// makeLive takes DAGMan's exit out of a run's log and moves the run to the last few minutes, since history raises no alert.
func makeLive(t *testing.T, dag string) {
	const dagmanTime = "01/02/06 15:04:05"
	log := read(t, dag+".dagman.out")
	exit := strings.LastIndex(strings.TrimSpace(log), "\n") + 1
	ended, err := time.Parse(dagmanTime, log[exit:][:len(dagmanTime)])
	must(t, err)
	shift := time.Since(ended).Truncate(time.Second)
	for file, text := range map[string]string{".dagman.out": log[:exit], ".nodes.log": read(t, dag+".nodes.log")} {
		for _, layout := range []string{dagmanTime, time.DateTime} {
			text = regexp.MustCompile(regexp.MustCompile(`\d`).ReplaceAllString(layout, `\d`)).ReplaceAllStringFunc(text, func(stamp string) string {
				at, err := time.Parse(layout, stamp)
				must(t, err)
				return at.Add(shift).Format(layout)
			})
		}
		write(t, dag+file, text)
	}
}

// first waits for a list to have an item, and returns a field of it.
func (s *site) first(route, list, field string) string {
	var items []map[string]any
	eventually(s.t, route+" lists "+list, func() bool {
		var fields map[string]json.RawMessage
		must(s.t, json.Unmarshal([]byte(s.get(route).body), &fields))
		if err := json.Unmarshal(fields[list], &items); err != nil {
			s.t.Fatalf("GET %s has no list of %s: %v", route, list, err)
		}
		return len(items) > 0
	})
	return fmt.Sprint(items[0][field])
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

type answer struct {
	status      int
	media, body string
}

// rows counts the items of a page's tables and lists.
func (a answer) rows() int { return strings.Count(a.body, "</tr>") + strings.Count(a.body, "</li>") }

func (s *site) get(route string) answer {
	response, err := http.Get(s.url + s.names.Replace(route))
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return answer{response.StatusCode, media, string(body)}
}
