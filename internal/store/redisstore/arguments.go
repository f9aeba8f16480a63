package redisstore

import (
	"sync"
	"unsafe"

	"github.com/redis/go-redis/v9"
)

// arguments is the memory of one batch's commands. go-redis takes arguments as `any`, and a string or a slice
// allocates to become one where a pointer does not.
type arguments struct {
	text   []byte
	pinned []string
	list   []any
	cut    int // where the command in hand begins in list

	keys, values []any // of the script call in hand
	plan, packed []byte
	loads        []loading
	reads        []redis.SliceCmd
}

// A huge batch is not worth keeping the memory of.
const (
	maxKeptArguments = 1 << 16
	maxKeptText      = 1 << 20
)

var spareArguments = sync.Pool{New: func() any { return new(arguments) }}

func newArguments() *arguments {
	w, _ := spareArguments.Get().(*arguments)
	return w
}

// free must wait until go-redis has returned: its commands point into w.
func (w *arguments) free() {
	if cap(w.list) > maxKeptArguments || cap(w.text) > maxKeptText {
		return
	}
	w.text, w.pinned, w.list, w.cut = w.text[:0], w.pinned[:0], w.list[:0], 0
	w.loads, w.reads = w.loads[:0], w.reads[:0]
	spareArguments.Put(w)
}

// pin makes a string of the latest text, which holds until free. A copy would be half of all that an event allocates.
func (w *arguments) pin(from int) *string {
	latest := w.text[from:]
	w.pinned = append(w.pinned, unsafe.String(unsafe.SliceData(latest), len(latest)))
	return &w.pinned[len(w.pinned)-1]
}

func (w *arguments) join(stem, player string) *string {
	from := len(w.text)
	w.text = append(append(w.text, stem...), player...)
	return w.pin(from)
}

func (w *arguments) bytes(value []byte) *string {
	from := len(w.text)
	w.text = append(w.text, value...)
	return w.pin(from)
}

func (w *arguments) add(args ...any) { w.list = append(w.list, args...) }

// command returns what has been added since the last one.
func (w *arguments) command() []any {
	args := w.list[w.cut:len(w.list):len(w.list)]
	w.cut = len(w.list)
	return args
}
