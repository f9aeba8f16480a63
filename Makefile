# `make test PKGS=./engine/... TESTFLAGS='-run Claim -v'` narrows a run.
PKGS ?= ./...
TESTFLAGS ?=

.PHONY: build test lint clean

build:
	CGO_ENABLED=0 go build -o questd ./cmd/questd

test:
	bash scripts/test.sh $(TESTFLAGS) $(PKGS)

lint:
	bash scripts/lint.sh $(PKGS)

clean:
	rm -rf questd dist
