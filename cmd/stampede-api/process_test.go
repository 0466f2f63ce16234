package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"stampede/diagnosis"
	"strings"
	"syscall"
	"testing"
	"time"
)

// asProgram, in the environment, makes the test binary be stampede-api.
const asProgram = "TEST_AS_STAMPEDE_API"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

// program prepares a process that sees none of the user's settings or data, and ends with the test.
func program(t testing.TB, path string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), path, arguments...)
	cmd.Env = []string{asProgram + "=1", "PATH=" + os.Getenv("PATH"), "XDG_DATA_HOME=" + t.TempDir(), "TZ=UTC"}
	cmd.Stderr, cmd.WaitDelay = t.Output(), time.Second
	return cmd
}

func start(t testing.TB, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	check(t, cmd.Start())
	t.Cleanup(func() { cmd.Wait() })
	return cmd
}

// server is a running stampede-api.
type server struct {
	*exec.Cmd
	url string
}

func serverProgram(t testing.TB, arguments ...string) *exec.Cmd {
	return program(t, must(os.Executable()), append([]string{"--listen", "127.0.0.1:0"}, arguments...)...)
}

func startServer(t testing.TB, cmd *exec.Cmd) *server {
	t.Helper()
	stdout := must(cmd.StdoutPipe())
	start(t, cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the server printed no address: %v", err)
	}
	return &server{cmd, strings.TrimRight(line[strings.Index(line, "http"):], "/\n")}
}

// get decodes the answer of a route.
func (s *server) get(path string, into any) error {
	response, err := (&http.Client{Timeout: time.Minute}).Get(s.url + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s %s (%v)", path, response.Status, body, err)
	}
	return json.Unmarshal(body, into)
}

// workflows returns none while the server cannot answer.
func (s *server) workflows() []diagnosis.Summary {
	var list struct{ Workflows []diagnosis.Summary }
	if s.get("/api/v1/workflows?limit=1000", &list) != nil {
		return nil
	}
	return list.Workflows
}

func (s *server) stop(t testing.TB) {
	t.Helper()
	check(t, s.Process.Signal(syscall.SIGTERM))
	check(t, s.Wait())
}

// mailbox returns a command for --on-alert, and a function that returns the alerts it has been given.
func mailbox(t testing.TB) (command string, delivered func() string) {
	file := filepath.Join(t.TempDir(), "alerts")
	return "cat >> '" + file + "'", func() string {
		text, _ := os.ReadFile(file) // there is none before the first alert
		return string(text)
	}
}
