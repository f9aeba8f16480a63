package notices

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// Limits on one node's subscriptions.
const (
	MaxSubscriptionsPerPlayer = 64
	MaxSubscriptions          = 1_000_000
)

type subscription struct {
	style     call.Style
	deliver   func(notice []byte)
	cancelled atomic.Bool
}

// subscribers are read by every lane, so reads take no lock: a player's slice is replaced, never changed.
type subscribers struct {
	writing  sync.Mutex
	byPlayer sync.Map // string → []*subscription
	count    atomic.Int64
	// changed, if set, hears of a player's first subscription and of the end of the last, in order.
	changed func(player string, open bool)
}

func (s *subscribers) players() iter.Seq[string] {
	return func(yield func(string) bool) {
		s.byPlayer.Range(func(player, _ any) bool { return yield(player.(string)) })
	}
}

func (s *subscribers) of(player string) []*subscription {
	if s.count.Load() == 0 {
		return nil
	}
	value, _ := s.byPlayer.Load(player)
	list, _ := value.([]*subscription)
	return list
}

func (s *subscribers) add(player string, style call.Style, deliver func([]byte)) (cancel func(), err *fault.Error) {
	if err := event.CheckPlayer(player); err != nil {
		return nil, err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	list := s.of(player)
	switch {
	case len(list) >= MaxSubscriptionsPerPlayer:
		return nil, fault.New(fault.LimitExceeded, "the player has %d subscriptions, which is the limit", len(list))
	case s.count.Load() >= MaxSubscriptions:
		return nil, fault.New(fault.Busy, "this node has %d subscriptions, which is the limit", MaxSubscriptions)
	}
	kept, sub := strings.Clone(player), &subscription{style: style.Plain(), deliver: deliver}
	s.byPlayer.Store(kept, append(slices.Clone(list), sub))
	s.count.Add(1)
	if len(list) == 0 && s.changed != nil {
		s.changed(kept, true)
	}
	return func() { s.remove(kept, sub) }, nil
}

func (s *subscribers) remove(player string, sub *subscription) {
	if sub.cancelled.Swap(true) {
		return
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	rest := slices.DeleteFunc(slices.Clone(s.of(player)), func(other *subscription) bool { return other == sub })
	if len(rest) == 0 {
		s.byPlayer.Delete(player)
		if s.changed != nil {
			s.changed(player, false)
		}
	} else {
		s.byPlayer.Store(player, rest)
	}
	s.count.Add(-1)
}

func (s *subscribers) styles(player string) (styles []call.Style) {
	for _, sub := range s.of(player) {
		if !slices.Contains(styles, sub.style) {
			styles = append(styles, sub.style)
		}
	}
	return styles
}

func (s *subscribers) deliver(player string, style call.Style, notice []byte) {
	for _, sub := range s.of(player) {
		if sub.style == style && !sub.cancelled.Load() {
			sub.deliver(notice)
		}
	}
}
