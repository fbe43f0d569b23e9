VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null)
LDFLAGS := -X github.com/overlane/overlane/internal/buildinfo.version=$(VERSION)
# `make test TESTFLAGS=-race` adds the race detector.
TESTFLAGS ?=
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build demo test lint generate test-git test-postgres bench soak dist

build:
	@scripts/ensure.sh go
	CGO_ENABLED=0 go build -buildvcs=auto -ldflags '$(LDFLAGS)' -o bin/overlane ./cmd/overlane

demo: build
	@scripts/ensure.sh git postgres
	@scripts/demo.sh bin/overlane

test:
	@scripts/ensure.sh go git postgres pgbouncer chromium node npm-packages
	go test -count=1 -timeout 15m $(TESTFLAGS) ./...

lint:
	@scripts/ensure.sh go golangci-lint
	go vet ./...
	golangci-lint run ./...
	cd bench && go vet ./... && golangci-lint run ./...

# Rewrites the files that tests hold equal to the code.
generate:
	go run ./tools/reference markdown > docs/commands.md
	go run ./tools/reference openapi > api/openapi.yaml
	go test ./acceptance -count=1 -run TestTheInterfaceOnlyGrows -update

test-git:
	@scripts/ensure.sh go git postgres
	scripts/test-git-versions.sh ./internal/local/git/... ./acceptance

test-postgres:
	@scripts/ensure.sh go git postgres pgbouncer
	scripts/test-postgres-versions.sh

bench:
	@scripts/ensure.sh go git postgres
	cd bench && go run .

soak:
	@scripts/ensure.sh go postgres
	go test ./acceptance/faults -count=1 -timeout 30m -v -run TestHistoryUnderFaults -faults 135 -seed $$(date +%s)

dist:
	@scripts/ensure.sh go
	scripts/dist.sh '$(VERSION)'
