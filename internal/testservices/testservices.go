// Package testservices gives tests the throwaway PostgreSQL and RabbitMQ of scripts/with-services. A test that is run
// without them fails.
package testservices

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server is one of the two servers.
type Server string

// The servers.
const (
	Postgres Server = "postgres"
	RabbitMQ Server = "rabbitmq"
)

func setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("$%s is not set; run this test with make test-services, or under scripts/with-services", name)
	}
	return value
}

func freshName() string { return "test_" + strings.ToLower(rand.Text()) }

// Database returns the URL of a new, empty PostgreSQL database.
func Database(t testing.TB) string {
	t.Helper()
	url, name := setting(t, "TEST_POSTGRES_URL"), freshName()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return strings.Replace(url, "/postgres?", "/"+name+"?", 1)
}

// Exchange returns the URL of an exchange that nobody has declared yet.
func Exchange(t testing.TB) string {
	t.Helper()
	return Broker(t) + "/" + freshName()
}

// Broker returns the broker's URL as an AMQP client takes it, without an exchange.
func Broker(t testing.TB) string {
	t.Helper()
	return setting(t, "TEST_RABBITMQ_URL")
}

// Kill ends a server with SIGKILL. It runs again by the end of the test at the latest.
func Kill(t testing.TB, server Server) {
	t.Helper()
	t.Cleanup(func() { Start(t, server) })
	control(t, "kill", server)
}

// Start starts a server that was killed, on its old port and with its old data, and waits until it answers.
func Start(t testing.TB, server Server) {
	t.Helper()
	control(t, "start", server)
}

// Block raises the broker's memory alarm, under which it reads nothing from publishers, until unblock is called or the
// test ends.
func Block(t testing.TB) (unblock func()) {
	t.Helper()
	unblock = func() { control(t, "unblock", RabbitMQ) }
	t.Cleanup(unblock)
	control(t, "block", RabbitMQ)
	return unblock
}

func control(t testing.TB, action string, server Server) {
	t.Helper()
	if output, err := exec.Command(setting(t, "TEST_SERVICES"), action, string(server)).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", action, server, err, output)
	}
}
