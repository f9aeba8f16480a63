package redisstore

import (
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// words is the memory of one batch's commands. go-redis takes arguments as `any`, and a string or a slice
// allocates to become one where a pointer does not.
type words struct {
	text   strings.Builder
	pinned []string
	list   []any
	cut    int // where the command in hand begins in list

	keys, values []any // of the script call in hand
	plan, packed []byte
	loads        []loading
	locks        []redis.StatusCmd
	reads        []redis.SliceCmd
}

// A huge batch is not worth keeping the memory of.
const maxKeptWords = 1 << 16

var spareWords = sync.Pool{New: func() any { return new(words) }}

func newWords() *words {
	w, _ := spareWords.Get().(*words)
	return w
}

// free must wait until go-redis has returned: its commands point into w.
func (w *words) free() {
	if cap(w.list) > maxKeptWords {
		return
	}
	size := w.text.Len()
	w.text.Reset()
	w.text.Grow(min(size, 1<<20))
	w.pinned, w.list, w.cut, w.loads, w.locks, w.reads = w.pinned[:0], w.list[:0], 0, w.loads[:0], w.locks[:0], w.reads[:0]
	spareWords.Put(w)
}

func (w *words) pin(from int) *string {
	w.pinned = append(w.pinned, w.text.String()[from:])
	return &w.pinned[len(w.pinned)-1]
}

func (w *words) join(stem, player string) *string {
	from := w.text.Len()
	w.text.WriteString(stem)
	w.text.WriteString(player)
	return w.pin(from)
}

func (w *words) bytes(value []byte) *string {
	from := w.text.Len()
	w.text.Write(value)
	return w.pin(from)
}

func (w *words) add(args ...any) { w.list = append(w.list, args...) }

// command returns what has been added since the last one.
func (w *words) command() []any {
	args := w.list[w.cut:len(w.list):len(w.list)]
	w.cut = len(w.list)
	return args
}
