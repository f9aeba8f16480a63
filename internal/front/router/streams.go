package router

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// watchesPerLink is the protocol's limit on a connection's subscriptions.
const watchesPerLink = 16_384

// streams holds one subscription at some node for each player and style that has any here. Every node hears
// of every change, so it stays where it is until that node goes.
type streams struct {
	router *Router

	mu      sync.Mutex
	count   int
	watches map[string][]*watch         // by player
	carried map[*link]map[string]*watch // by player, of whom a connection can have only one subscription
}

type watch struct {
	player   string
	style    call.Style
	delivers []*func([]byte) // replaced, never changed
	link     *link           // nil while it has no node
}

// Subscribe implements call.Streams. The player's later inputs wait until a node has confirmed it,
// so that to subscribe and then query misses nothing.
func (s *streams) Subscribe(player string, style call.Style, deliver func([]byte)) (cancel func(), err *fault.Error) {
	if _, _, refusal := s.router.table.Load().owner(player); refusal != nil {
		return nil, refusal
	}
	w, first, refusal := s.add(player, style.Plain(), &deliver)
	if refusal != nil {
		return nil, refusal
	}
	cancel = sync.OnceFunc(func() { s.remove(w, &deliver) })
	if first && s.router.join(w.player, item{gate: func(resume func()) bool { return s.attach(w, resume) }}, nil) != nil {
		s.retry(w)
	}
	return cancel, nil
}

func (s *streams) add(player string, style call.Style, deliver *func([]byte)) (w *watch, first bool, _ *fault.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := 0
	for _, other := range s.watches[player] {
		own += len(other.delivers)
		if other.style == style {
			w = other
		}
	}
	switch {
	case s.count >= notices.MaxSubscriptions:
		return nil, false, fault.New(fault.Busy, "this router has %d subscriptions, which is the limit", s.count)
	case own >= notices.MaxSubscriptionsPerPlayer:
		return nil, false, fault.New(fault.LimitExceeded, "the player has %d subscriptions, which is the limit", own)
	case w == nil:
		w, first = &watch{player: strings.Clone(player), style: style}, true
		s.watches[w.player] = append(s.watches[w.player], w)
	}
	w.delivers = append(slices.Clone(w.delivers), deliver)
	s.count++
	return w, first, nil
}

func (s *streams) remove(w *watch, deliver *func([]byte)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count--
	w.delivers = slices.DeleteFunc(slices.Clone(w.delivers), func(other *func([]byte)) bool { return other == deliver })
	if len(w.delivers) > 0 {
		return
	}
	s.watches[w.player] = slices.DeleteFunc(s.watches[w.player], func(other *watch) bool { return other == w })
	if len(s.watches[w.player]) == 0 {
		delete(s.watches, w.player)
	}
	if w.link != nil {
		// If it is not taken, the node sends notices that notify drops.
		_ = w.link.send(ask{kind: wire.Unsubscribe, payload: []byte(w.player), done: func([]byte, *fault.Error) {}})
		s.detach(w)
	}
}

func (s *streams) detach(w *watch) {
	delete(s.carried[w.link], w.player)
	w.link = nil
}

func (s *streams) retry(w *watch) {
	if s.router.life.Err() == nil {
		time.AfterFunc(redialEvery, func() { s.attach(w, func() {}) })
	}
}

// attach subscribes at a node, now or later. If it returns true, it calls heard when that node has answered.
func (s *streams) attach(w *watch, heard func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(w.delivers) == 0 || w.link != nil {
		return false
	}
	n, _, refusal := s.router.table.Load().owner(w.player)
	if refusal != nil {
		s.retry(w)
		return false
	}
	l := s.linkTo(n, w.player)
	kind, payload := wire.Subscription{Player: w.player, Style: w.style}.Frame()
	refusal = l.send(ask{kind: kind, payload: payload, done: func(_ []byte, refusal *fault.Error) {
		if refusal != nil {
			s.refused(w, l, refusal)
		}
		heard()
	}})
	if refusal != nil {
		s.retry(w)
		return false
	}
	w.link, s.carried[l][w.player] = l, w
	return true
}

func (s *streams) refused(w *watch, l *link, refusal *fault.Error) {
	if !refusal.Code.Retry() {
		s.router.warnSeldom("a node refuses a subscription", "node", l.node.Name,
			"code", refusal.Code, "detail", refusal.Detail)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.link == l {
		s.detach(w)
		s.retry(w)
	}
}

// linkTo returns a link that has room. Notices get links of their own, so they never delay an answer.
func (s *streams) linkTo(n *node, player string) *link {
	for _, l := range n.streamLinks {
		if len(s.carried[l]) < watchesPerLink && s.carried[l][player] == nil && !l.closing.Load() {
			return l
		}
	}
	l := s.router.newLink(n)
	n.streamLinks, s.carried[l] = append(n.streamLinks, l), map[string]*watch{}
	go func() {
		_ = l.run(func() {}) // the node's main link reports the same trouble
		s.mu.Lock()
		defer s.mu.Unlock()
		n.streamLinks = slices.DeleteFunc(n.streamLinks, func(other *link) bool { return other == l })
		for _, w := range s.carried[l] {
			w.link = nil
			s.retry(w)
		}
		delete(s.carried, l)
	}()
	return l
}

func (s *streams) notify(from *link, player, notice []byte) {
	var delivers []*func([]byte)
	s.mu.Lock()
	if w := s.carried[from][string(player)]; w != nil {
		delivers = w.delivers
	}
	s.mu.Unlock()
	notice = bytes.Clone(notice)
	for _, deliver := range delivers {
		(*deliver)(notice)
	}
}
