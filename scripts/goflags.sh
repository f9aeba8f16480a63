# Sourced by test.sh and .ci/run. With one set of flags for build, vet, lint and tests, each package is compiled once.

if [[ -z ${QUESTD_GOFLAGS_SET:-} ]]; then
  export QUESTD_GOFLAGS_SET=1
  gcflags() { GOFLAGS="${GOFLAGS:-} '-gcflags=$1=-dwarf=false $2'"; }

  # Without inlining, the large libraries compile in little over half the time.
  gcflags all ""
  for libraries in github.com go.mongodb.org google.golang.org modernc.org; do gcflags "$libraries/..." -l; done
  gcflags "$(go list -m)/..." ""

  if [[ ${RACE:-1} == 0 ]]; then
    :
  elif [[ $(go env CGO_ENABLED) != 1 ]] || ! command -v "$(go env CC | cut -d' ' -f1)" >/dev/null; then
    echo "No C compiler, or cgo is off: testing without the race detector." >&2
  else
    GOFLAGS="$GOFLAGS -race"
    export GORACE=atexit_sleep_ms=0
    # These only compute, and the detector would make that ten times as slow.
    gcflags modernc.org/... "-l -race=false"
    for pure in go.yaml.in/... github.com/go-json-experiment/... github.com/klauspost/... encoding/... regexp/... crypto/internal/...; do
      gcflags "$pure" -race=false
    done
  fi
  export GOFLAGS
fi
