package lanes

// fifo is a queue that reuses its memory.
type fifo[E any] struct {
	items []E
	head  int
}

func (f *fifo[E]) len() int { return len(f.items) - f.head }

func (f *fifo[E]) push(e E) {
	if len(f.items) == cap(f.items) && f.head > len(f.items)/2 {
		f.items, f.head = f.items[:copy(f.items, f.items[f.head:])], 0
	}
	f.items = append(f.items, e)
}

func (f *fifo[E]) pop() E {
	f.head++
	return f.items[f.head-1]
}

// retryHeap orders delayed turns by their time, for container/heap.
type retryHeap[T, S any] []*mailbox[T, S]

func (h retryHeap[T, S]) Len() int           { return len(h) }
func (h retryHeap[T, S]) Less(i, j int) bool { return h[i].retryAt.Before(h[j].retryAt) }
func (h retryHeap[T, S]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

func (h *retryHeap[T, S]) Push(x any) {
	box, _ := x.(*mailbox[T, S])
	*h = append(*h, box)
}

func (h *retryHeap[T, S]) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
