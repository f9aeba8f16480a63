# `make test PKGS=./engine/... TESTFLAGS='-run Claim -v'` narrows a run.
PKGS ?= ./...
TESTFLAGS ?=
# A whole run starts with these, so that it does not end waiting for one of them.
SLOWEST = ./internal/test/e2e ./internal/admin/ops ./coldsink ./internal/admin/fleet

# `make bench BENCHFLAGS='-headline -rounds 1'` shortens a run.
YARDSTICK ?= ../shared/yardstick
BENCHFLAGS ?=

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build bench test soak lint dist clean

build:
	CGO_ENABLED=0 go build -buildvcs=auto -o questd ./cmd/questd

test:
	bash scripts/test.sh $(TESTFLAGS) $(if $(filter ./...,$(PKGS)),$(SLOWEST)) $(PKGS)

soak:
	bash scripts/soak.sh

bench:
	bash scripts/bench.sh $(YARDSTICK) $(BENCHFLAGS)

lint:
	bash scripts/lint.sh $(PKGS)
	bash scripts/lint-python.sh
	bash scripts/lint-csharp.sh
	bash scripts/lint-console.sh
	bash scripts/lint-typescript.sh
	bash scripts/lint-scripts.sh
	bash scripts/check-alerts.sh

dist:
	bash scripts/dist.sh $(PLATFORMS)

clean:
	rm -rf questd dist
