# Sourced by test.sh and .ci/run. With one set of flags for build, lint and tests, each package is compiled once.

if [[ -z ${QUESTD_GOFLAGS_SET:-} ]]; then
  export QUESTD_GOFLAGS_SET=1
  gcflags() { export GOFLAGS="${GOFLAGS:-} '-gcflags=$1=-dwarf=false $2'"; }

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
    # The detector would make SQLite ten times as slow. Leave out no package that uses sync.Map: the linker
    # may give everyone that package's unwatched copy of it, and false races follow.
    gcflags modernc.org/... "-l -race=false"
    # These parse, compare or compress what one goroutine holds, and would take most of each process's start.
    for pure in regexp/... compress/... math/big go.yaml.in/... github.com/alecthomas/kong github.com/aymanbagabas/... \
      github.com/klauspost/compress/{flate,fse,huff0,internal/...}; do
      gcflags "$pure" -race=false
    done
    # These are large tables of messages, which compile much faster so.
    for messages in github.com/chromedp/cdproto/... github.com/twmb/franz-go/pkg/kmsg/...; do
      gcflags "$messages" "-l -race=false"
    done
  fi
fi
