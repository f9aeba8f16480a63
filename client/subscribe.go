package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/connect/tcpconn"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

// maxUnreadNotices bounds what a Subscription keeps for a reader that lags.
const maxUnreadNotices = 64

// ErrMissed reports that notices may have been lost, because the connection broke or the reader fell
// behind. The subscription goes on; query the player's quests to catch up.
var ErrMissed = errors.New("questd: notices may have been missed")

// Subscription is a stream of one player's notices. It is renewed on each new connection.
type Subscription struct {
	client *Client
	player string
	style  call.Style
	life   context.Context
	end    context.CancelCauseFunc
	unread chan []byte // nil stands for a gap
}

// Subscribe starts a stream of a player's notices, and returns once the server has confirmed it.
// ctx bounds only that wait. The stream lasts until its Close.
//
// It takes InLanguage and OnlyProgress, which must be the same for all of this client's streams of one player.
func (c *Client) Subscribe(ctx context.Context, player string, params ...Param) (*Subscription, error) {
	// JSON would turn bytes that are not UTF-8 into another player's name.
	if cause := event.CheckPlayer(player); cause != nil {
		return nil, errorOf(cause)
	}
	style := with(call.Request{}, params).Style().Plain()
	s := &Subscription{client: c, player: player, style: style, unread: make(chan []byte, maxUnreadNotices)}
	c.mu.Lock()
	if others := c.subs[player]; len(others) > 0 && others[0].style != style {
		c.mu.Unlock()
		return nil, &Error{Code: CodeInvalidRequest, Detail: "this client follows the player in another language or view"}
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	c.subs[player] = append(c.subs[player], s)
	c.mu.Unlock()

	r, err := s.request(ctx)
	if err != nil {
		s.stop(err)
		return nil, err
	}
	go s.renew(r.link)
	return s, nil
}

func (s *Subscription) request(ctx context.Context) (reply, error) {
	kind, payload := wire.Subscription{Player: s.player, Style: s.style}.Frame()
	return s.client.exchange(ctx, kind, payload)
}

// Next waits for a notice. After ErrMissed or the end of ctx it can be called again. Any other error
// is final: ErrClosed, or the reason why the subscription could not be renewed.
func (s *Subscription) Next(ctx context.Context) (Notice, error) {
	var notice Notice
	select {
	case body := <-s.unread:
		if body == nil {
			return notice, ErrMissed
		}
		if err := json.Unmarshal(body, &notice); err != nil {
			return notice, fmt.Errorf("%w: one could not be decoded: %w", ErrMissed, err)
		}
		return notice, nil
	case <-s.life.Done():
		return notice, context.Cause(s.life)
	case <-ctx.Done():
		return notice, ctx.Err()
	}
}

// Close ends the stream.
func (s *Subscription) Close() { s.stop(ErrClosed) }

func (s *Subscription) stop(cause error) {
	c := s.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.life.Err() != nil {
		return
	}
	s.end(cause)
	if others := slices.DeleteFunc(c.subs[s.player], func(o *Subscription) bool { return o == s }); len(others) > 0 {
		c.subs[s.player] = others
		return
	}
	delete(c.subs, s.player)
	// The server forgets a lost connection's subscriptions.
	if c.link != nil {
		c.post(wire.Unsubscribe, []byte(s.player))
	}
}

// renew subscribes again whenever the link that carries s ends.
func (s *Subscription) renew(l *link) {
	for {
		select {
		case <-s.life.Done():
			return
		case <-l.life.Done():
		}
		r, err := s.request(s.life)
		if err != nil {
			s.stop(err)
			return
		}
		l = r.link
		s.client.mu.Lock()
		s.offer(nil)
		s.client.mu.Unlock()
	}
}

// offer never blocks: the last free place takes a gap, which stands for all that is dropped after it.
// The caller holds Client.mu.
func (s *Subscription) offer(body []byte) {
	switch cap(s.unread) - len(s.unread) {
	case 0:
	case 1:
		s.unread <- nil
	default:
		s.unread <- body
	}
}

func (c *Client) notified(payload []byte) error {
	player, notice, ok := wire.ParseNotice(payload)
	if !ok {
		return tcpconn.ErrBrokenFrame
	}
	notice = bytes.Clone(notice)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.subs[string(player)] {
		s.offer(notice)
	}
	return nil
}
