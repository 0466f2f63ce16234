VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -X stampede/internal/cli.Version=$(VERSION)
RECORDED = $$(go run ./internal/recorded/unpack)

export CGO_ENABLED = 0

.PHONY: build test lint demo model test-services test-condor test-browser

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

demo: build
	rm -rf .cache/demo
	bin/stampede-api --archive sqlite:///.cache/demo/archive.db --watch testdata/dagman-logs

test:
	go test ./...

test-services:
	scripts/with-services go test -tags services -count=1 -p 1 -timeout 30m $$(scripts/packages-tagged services)

test-condor:
	scripts/with-condor go test -tags condor -count=1 -p 1 -timeout 30m $$(scripts/packages-tagged condor)

test-browser:
	go test -tags browser -count=1 -p 1 $$(scripts/packages-tagged browser)

TAGS = services,condor,browser

lint:
	@unformatted=$$(gofmt -l .) && { test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }; }
	go vet -tags $(TAGS) ./...
	go tool -modfile tools/go.mod staticcheck -tags $(TAGS) ./...
