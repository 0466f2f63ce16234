//go:build browser && services

package api_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"stampede/internal/dev/testservices"
	"stampede/internal/server/access"
	"stampede/internal/server/api"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// nginxSettings takes its own address, the server's, and more lines. Its location is the one in docs/api.md.
const nginxSettings = `daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s;
		location /stampede/ {
			proxy_pass http://%s;
			proxy_set_header Host $http_host;
			proxy_set_header X-Forwarded-Proto $scheme;
			%s
		}
	}
}`

// program prepares a process that sees none of the user's settings, and ends with the test.
func program(t *testing.T, path string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), path, arguments...)
	cmd.Env, cmd.Stderr = []string{"XDG_DATA_HOME=" + t.TempDir(), "TZ=UTC"}, t.Output()
	t.Cleanup(func() { cmd.Wait() })
	return cmd
}

// startNginx returns the address of a proxy in front of a server.
func startNginx(t *testing.T, server, more string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())
	dir, address := t.TempDir(), free.Addr().String()
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxSettings, address, server, more), 0o600))
	check(t, program(t, os.Getenv("TEST_NGINX"), "-p", dir, "-c", "nginx.conf", "-e", "stderr").Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		response, err := http.Get("http://" + address + "/stampede/healthz")
		if err == nil {
			response.Body.Close()
			return "http://" + address + "/stampede/"
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestAnOperatorsVisitBehindNginx(t *testing.T) {
	bin, archive, exchange := t.TempDir(), testservices.Database(t), testservices.Exchange(t)
	if output, err := exec.Command("go", "build", "-o", bin, "stampede/cmd/monitord", "stampede/cmd/stampede-api").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	server := program(t, filepath.Join(bin, "stampede-api"), "--listen", "127.0.0.1:0", "--archive", archive,
		"--amqp", exchange, "--url-prefix", "/stampede", "--token", "sesame")
	stdout, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	direct, err := url.Parse(strings.TrimSpace(line[strings.Index(line, "http"):]))
	check(t, err)
	front := startNginx(t, direct.Host, "")

	b := openTab(t, "401", "502")
	signIn := func() {
		b.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), "sesame"))
		b.follow("form button")
	}
	b.do(chromedp.Navigate(front))
	signIn()
	const runs = "../../../testdata/dagman-logs/"
	check(t, program(t, filepath.Join(bin, "monitord"), "--replay", "--dest", exchange, runs+"two-black-holes", runs+"healthy").Run())
	b.await(textOf(".tabs"), "Failed 1")
	b.await(textOf(".tabs"), "Succeeded 1")

	b.follow("#runs tbody tr:first-child a")
	for _, count := range []string{"#exclude .rate a", "#tree > figure .wide .leaf.failing", "#causes .muted a", "#grid .heat-4 a"} {
		claimed := claimsOf(b.eval(fmt.Sprintf("document.querySelector(%q).outerHTML", count)))[0]
		b.follow(count)
		want := fmt.Sprintf("[%d]", claimed.rows)
		b.await(`"[" + document.querySelectorAll("[data-rows] tbody tr").length + "]"`, want)
		b.await(`fetch(document.querySelector("[download]").href).then(r => r.text()).then(
			t => "[" + t.match(/^[0-9a-f-]{36},/gm).length + "]")`, want)
		b.back("#verdict")
	}

	b.follow("#exclude .name a")
	b.await(textOf("#letter"), "Our last failure there")
	b.follow("#runs tbody a")
	b.follow("#dismiss button")
	b.await(textOf(".tabs"), "All 1")
	b.await(textOf(".tabs"), "Dismissed 1")

	b.follow("#sign-out button")
	b.await(`[location.href, `+textOf("h1")+`]`, front+",Sign in")
	signIn()
	check(t, server.Process.Signal(syscall.SIGTERM))
	b.await(`document.querySelector("#offline").hidden`, "false")
}

// signOn takes a file of passwords. It stands for a site's single sign-on, as in docs/users.md.
const signOn = `auth_basic Stampede; auth_basic_user_file %s;
	proxy_set_header X-Remote-User $remote_user;
	proxy_set_header X-Stampede-Proxy-Secret shared;`

func TestUsersBehindNginx(t *testing.T) {
	direct := start(t, api.Options{Prefix: "/stampede", Options: access.Options{
		UserHeader: "X-Remote-User", TrustedProxy: []string{"127.0.0.1"}, ProxySecret: "shared", Operator: []string{"olga"}}})
	roots, passwords := direct.loadShared(), filepath.Join(t.TempDir(), "passwords")
	check(t, os.WriteFile(passwords, []byte("ada:{PLAIN}word\nben:{PLAIN}word\nolga:{PLAIN}word\n"), 0o600))
	address, err := url.Parse(direct.url)
	check(t, err)
	front := direct.as()
	front.url = startNginx(t, address.Host, fmt.Sprintf(signOn, passwords))
	signedOn := func(name string) *site {
		return front.as("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(name+":word")))
	}
	walkAsTheWrongUser(t, signedOn("ada"), signedOn("ben").as("X-Remote-User", "olga", "X_Remote_User", "olga"), signedOn("olga"), roots)
	for way, s := range map[string]*site{"through": front, "around": direct} {
		if got := s.as("X-Remote-User", "olga").status(); got != http.StatusUnauthorized {
			t.Errorf("a bare claim %s nginx gave %d", way, got)
		}
	}
}
