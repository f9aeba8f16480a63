# `make test PKGS=./engine/... TESTFLAGS='-run Claim -v'` narrows a run.
PKGS ?= ./...
TESTFLAGS ?=

# `make bench BENCHFLAGS='-rounds 1 -only write'` shortens a run.
YARDSTICK ?= ../shared/yardstick
BENCHFLAGS ?=

.PHONY: build bench test lint clean

build:
	CGO_ENABLED=0 go build -o questd ./cmd/questd

test:
	bash scripts/test.sh $(TESTFLAGS) $(PKGS)

bench:
	bash scripts/bench.sh $(YARDSTICK) $(BENCHFLAGS)

lint:
	bash scripts/lint.sh $(PKGS)

clean:
	rm -rf questd dist
