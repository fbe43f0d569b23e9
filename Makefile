VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null)
LDFLAGS := -X github.com/overlane/overlane/internal/buildinfo.version=$(VERSION)
# `make test TESTFLAGS=-race` adds the race detector.
TESTFLAGS ?=
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build demo test-tools test test-agents test-forges lint generate test-git test-postgres bench soak dist

build:
	@scripts/ensure.sh go
	CGO_ENABLED=0 go build -buildvcs=auto -ldflags '$(LDFLAGS)' -o bin/overlane ./cmd/overlane

demo: build
	@scripts/ensure.sh git postgres
	@scripts/demo.sh bin/overlane

test-tools:
	@scripts/ensure.sh go git postgres pgbouncer chromium node npm-packages pre-commit curl ssh-keygen gitea

test: test-tools
	go test -count=1 -timeout 15m $(TESTFLAGS) ./...

# Runs the real coding tools against a stand-in for the model, with only loopback in reach. Linux only.
# `make test-agents TESTFLAGS=-record` rewrites the events that the quick tests replay.
test-agents:
	@scripts/ensure.sh go git postgres node coding-tools tmux iproute2 gitea
	go test ./acceptance/agents -tags realtools -count=1 -timeout 40m -run TestReal \
		-exec $(CURDIR)/scripts/loopback-only.sh $(TESTFLAGS)

# Plays the forges' whole suite against the real Gitea, of which `make test` plays one case, and lands pull requests
# there and on the stand-in for GitHub.
test-forges:
	@scripts/ensure.sh go git postgres gitea
	go test -tags forges -count=1 -timeout 40m -run 'Gitea|GitHubsLimit' $(TESTFLAGS) ./...

lint:
	@scripts/ensure.sh go golangci-lint
	go vet -tags realtools,forges,soak ./...
	golangci-lint run --build-tags realtools,forges,soak ./...
	cd bench && go vet ./... && golangci-lint run ./...

# Rewrites the files that tests hold equal to the code.
generate:
	go run ./tools/reference markdown > docs/commands.md
	go run ./tools/reference openapi > api/openapi.yaml
	go test ./acceptance -count=1 -run TestTheInterfaceOnlyGrows -update

test-git:
	@scripts/ensure.sh go git postgres
	scripts/test-git-versions.sh ./internal/local/git/... ./acceptance ./acceptance/loop

test-postgres:
	@scripts/ensure.sh go git postgres pgbouncer
	scripts/test-postgres-versions.sh

bench:
	@scripts/ensure.sh go git postgres
	cd bench && go run .

soak:
	@scripts/ensure.sh go git postgres
	go test ./acceptance/faults -count=1 -timeout 30m -v -run TestHistoryUnderFaults -faults 135 -seed $$(date +%s)
	go test ./acceptance/faults -tags soak -count=1 -timeout 4h -v -run TestTheNight \
		-exec $(CURDIR)/scripts/loopback-only.sh -faults 200 -seed $$(date +%s) $(NIGHT)
	go test ./acceptance/loop -count=1 -timeout 2h -run TestTheLawHolds -seeds 250 -seed $$(date +%s)
	go test ./acceptance/loop -count=1 -timeout 1h -skip TestTheLawHolds -seeds 20 -scripts 50 -seed $$(date +%s)

dist:
	@scripts/ensure.sh go
	scripts/dist.sh '$(VERSION)'
