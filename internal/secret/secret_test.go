package secret

import "testing"

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"dial amqp://guest:p@ss:w0rd@mq.example.org:5672/x failed": "dial amqp://guest:***@mq.example.org:5672/x failed",
		"postgres://db.example.org/a?password=hunter2&sslmode=off": "postgres://db.example.org/a?password=***&sslmode=off",
		"export DB_PASSWORD='two words' && run":                    "export DB_PASSWORD=*** && run",
		`{"api_key": "abc123", "user": "ann"}`:                     `{"api_key": ***, "user": "ann"}`,
		"AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG":                      "AWS_SECRET_ACCESS_KEY=***",
		"mongo --password hunter2 --quiet":                         "mongo --password *** --quiet",
		"Authorization: Bearer abcdefgh12345":                      "Authorization: Bearer ***",
		"GET /f?X-Amz-Signature=0a1b&n=1":                          "GET /f?X-Amz-Signature=***&n=1",
		"got eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2ln back":    "got *** back",
		"one\nTOKEN=a\ntwo\n--secret b\nthree":                     "one\nTOKEN=***\ntwo\n--secret ***\nthree",
		"-----BEGIN RSA PRIVATE KEY-----\nMIIE\nAAAA":              "-----BEGIN RSA PRIVATE KEY-----***",
	} {
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMaskLeavesOrdinaryErrors(t *testing.T) {
	for _, text := range []string{
		"Error from slot1@node03.pool.test: out of memory",
		"http://store.example.org:8080/a@b",
		"syntax error near unexpected token `('",
		"cannot open /etc/passwd: Permission denied",
		"Invalid credential, try again",
	} {
		if got := Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}
