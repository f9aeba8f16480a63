package lanes

import (
	"slices"
	"time"
)

// A mailbox holds one player's items. It stands in the ready list of each class that it holds, so a
// query passes other players' pushes but never the player's own.
type mailbox[T, S any] struct {
	lane    *lane[T, S]
	queue   []letter[T]
	queued  [classCount]int
	listed  [classCount]bool
	inTurn  bool
	serving bool // the turn is in a batch, so its items are the server's
	putOff  bool // the turn has had a Delay
	stalled int  // its part of lane.stalled
	turn    Turn[T, S]
	items   []T // backs turn.Items
	taken   [classCount]int
	retryAt time.Time
}

type letter[T any] struct {
	item  T
	class Class
}

// keptCapacity is the most that an idle mailbox keeps allocated.
const keptCapacity = 16

func (l *lane[T, S]) newMailbox(player string) (box *mailbox[T, S]) {
	if last := len(l.spare) - 1; last >= 0 {
		box, l.spare = l.spare[last], l.spare[:last]
	} else {
		box = &mailbox[T, S]{lane: l}
	}
	box.turn.Player, box.turn.box = player, box
	l.boxes[player] = box
	return box
}

func (l *lane[T, S]) list(box *mailbox[T, S], class Class) {
	if !box.inTurn && !box.listed[class] {
		box.listed[class] = true
		l.ready[class].push(box)
	}
}

// recycle frees a mailbox once it is empty and no list points at it.
func (l *lane[T, S]) recycle(box *mailbox[T, S]) {
	if box.inTurn || len(box.queue) > 0 || box.listed != [classCount]bool{} {
		return
	}
	delete(l.boxes, box.turn.Player)
	if cap(box.queue) <= keptCapacity && cap(box.items) <= keptCapacity {
		l.spare = append(l.spare, box)
	}
}

func (b *mailbox[T, S]) startTurn() {
	n, cost := 0, 0
	for ; n < len(b.queue) && cost < turnItems; n++ {
		class := b.queue[n].class
		b.items = append(b.items, b.queue[n].item)
		b.queued[class]--
		b.taken[class]++
		cost = b.cost()
	}
	clear(b.queue[:n])
	if n == len(b.queue) {
		b.queue = b.queue[:0]
	} else {
		b.queue = b.queue[n:]
	}
	b.inTurn, b.turn.Items = true, b.items
}

func (b *mailbox[T, S]) cost() int {
	return b.taken[Push] + (len(b.items)-b.taken[Push])*heavyCost
}

func (l *lane[T, S]) endTurn(box *mailbox[T, S]) {
	clear(box.items)
	box.inTurn, box.items = false, box.items[:0]
	box.turn = Turn[T, S]{Player: box.turn.Player, box: box}
	for class := range classCount {
		l.held[class] -= box.taken[class]
		box.taken[class] = 0
		if box.queued[class] > 0 {
			l.list(box, class)
		}
	}
	box.putOff = false
	l.countStalled(box)
	l.recycle(box)
}

// Evict takes the chosen items out of the queue behind the turn. A server that expects the turn to
// wait for long uses it to answer callers who should not.
func (t *Turn[T, S]) Evict(chosen func(T) bool) (evicted []T) {
	box := t.box
	box.lane.mu.Lock()
	defer box.lane.mu.Unlock()
	box.queue = slices.DeleteFunc(box.queue, func(l letter[T]) bool {
		if !chosen(l.item) {
			return false
		}
		box.queued[l.class]--
		box.lane.held[l.class]--
		evicted = append(evicted, l.item)
		return true
	})
	box.lane.countStalled(box)
	return evicted
}
