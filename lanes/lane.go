package lanes

import (
	"container/heap"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// batchCost bounds a batch, and so the time for which its locks are held.
	batchCost = 512
	// A push costs 1. Anything else may read a whole player.
	heavyCost = 16
	// turnItems keeps one busy player from filling a batch.
	turnItems = 256
	// The pushes of stalled players get extra room: this many times the lane's room for pushes.
	// Past it they take the common room, so that the lane's memory has a bound.
	stalledRooms = 2
)

type lane[T, S any] struct {
	mu    sync.Mutex
	boxes map[string]*mailbox[T, S]
	spare []*mailbox[T, S]
	ready [classCount]fifo[*mailbox[T, S]]
	again fifo[*mailbox[T, S]] // turns that have waited and may go on
	retry retryHeap[T, S]
	held  [classCount]int
	room  [classCount]int
	// stalled counts those of the held pushes that are in or behind a turn which has been put off.
	stalled int
	closed  bool
	asleep  bool

	pacer       *pacer
	wake        chan struct{}
	busySince   atomic.Pointer[time.Time] // nil between batches
	goroutineID atomic.Pointer[string]
}

func newLane[T, S any](depth int, pacer *pacer) *lane[T, S] {
	l := &lane[T, S]{boxes: map[string]*mailbox[T, S]{}, pacer: pacer, wake: make(chan struct{}, 1)}
	for class := range l.room {
		l.room[class] = max(depth/4, 1)
	}
	l.room[Push] = depth
	return l
}

func (l *lane[T, S]) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *lane[T, S]) offer(player string, class Class, item T, unattended bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	box := l.boxes[player]
	switch {
	case l.closed:
		return ErrClosed
	case !l.hasRoom(box, class, unattended):
		return ErrFull
	case box == nil:
		box = l.newMailbox(player)
	}
	box.queue = append(box.queue, letter[T]{item, class})
	box.queued[class]++
	l.held[class]++
	l.countStalled(box)
	l.list(box, class)
	if l.asleep {
		l.asleep = false
		l.signal()
	}
	return nil
}

// hasRoom keeps the pushes of stalled players from taking the room of others. box is nil for a player with none.
func (l *lane[T, S]) hasRoom(box *mailbox[T, S], class Class, unattended bool) bool {
	room := l.room[class]
	switch {
	case box != nil && box.queued[class]+box.taken[class] > room/2:
		return false
	case class != Push:
		return l.held[class] < room
	case box != nil && box.putOff:
		return l.stalled < room
	}
	spare := stalledRooms * room
	if !unattended {
		spare += room // unattended pushes may have filled the common room too, for as long as an outage lasts
	}
	return l.held[Push]-min(l.stalled, spare) < room
}

// countStalled follows any change of a mailbox's pushes or of putOff.
func (l *lane[T, S]) countStalled(box *mailbox[T, S]) {
	l.stalled -= box.stalled
	box.stalled = 0
	if box.putOff {
		box.stalled = box.queued[Push] + box.taken[Push]
	}
	l.stalled += box.stalled
}

func (l *lane[T, S]) run(serve func([]*Turn[T, S])) {
	id := goroutineID()
	l.goroutineID.Store(&id)
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	var batch []*Turn[T, S]
	var began time.Time
	for {
		l.mu.Lock()
		now, cost := time.Now(), 0
		for _, turn := range batch {
			cost += turn.box.cost()
		}
		for _, turn := range batch {
			l.giveBack(turn.box, l.pacer.pause(turn.box.cost(), cost, now.Sub(began), now))
		}
		batch, began = l.take(batch[:0], now), now
		idle, done := len(batch) == 0, l.closed && l.held == [classCount]int{}
		l.asleep = idle
		if idle && len(l.retry) > 0 {
			alarm.Reset(l.retry[0].retryAt.Sub(now))
		}
		l.mu.Unlock()
		switch {
		case done:
			return
		case idle:
			select {
			case <-l.wake:
			case <-alarm.C:
			}
		default:
			l.busySince.Store(&now)
			serve(batch)
			l.busySince.Store(nil)
		}
	}
}

// take fills a batch from what is waiting, going round the classes so that none starves another.
func (l *lane[T, S]) take(batch []*Turn[T, S], now time.Time) []*Turn[T, S] {
	for len(l.retry) > 0 && !l.retry[0].retryAt.After(now) {
		box, _ := heap.Pop(&l.retry).(*mailbox[T, S])
		if len(box.turn.Items) == 0 { // it was pausing after a flood
			l.endTurn(box)
		} else {
			l.again.push(box)
		}
	}
	for cost, before := 0, -1; cost > before && cost < batchCost; {
		before = cost
		for share := cost + heavyCost; cost < share && l.again.len() > 0; {
			box := l.again.pop()
			box.serving = true
			batch, cost = append(batch, &box.turn), cost+box.cost()
		}
		for class := range classCount {
			for share := cost + heavyCost; cost < share && l.ready[class].len() > 0; {
				box := l.ready[class].pop()
				box.listed[class] = false
				if box.inTurn || len(box.queue) == 0 {
					l.recycle(box)
					continue
				}
				box.startTurn()
				box.serving = true
				batch, cost = append(batch, &box.turn), cost+box.cost()
			}
		}
	}
	return batch
}

// giveBack ends a turn, after a pause if one is due, or parks it if the server left items in it.
func (l *lane[T, S]) giveBack(box *mailbox[T, S], pause time.Duration) {
	turn := &box.turn
	wait, delay := turn.Wait, turn.Delay
	turn.Wait, turn.Delay, box.serving = nil, 0, false
	switch {
	case len(turn.Items) == 0 && pause > 0 && !l.closed:
		box.retryAt = time.Now().Add(pause)
		heap.Push(&l.retry, box)
	case len(turn.Items) == 0:
		l.endTurn(box)
	case wait != nil:
		go func() {
			wait()
			l.mu.Lock()
			l.again.push(box)
			l.mu.Unlock()
			l.signal()
		}()
	case delay > 0:
		box.putOff = true
		l.countStalled(box)
		box.retryAt = time.Now().Add(delay)
		heap.Push(&l.retry, box)
	default:
		l.again.push(box)
	}
}
