package netio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"unicode/utf8"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

var emptyObject = []byte("{}")

func (s *session) request(t ticket, payload []byte) {
	req, cause := parseRequest(payload)
	if cause == nil {
		cause = s.may(gameOps[req.Op], req.Player)
	}
	if cause != nil {
		s.refuse(t, cause)
		return
	}
	s.server.opts.Service.Submit(req, func(a call.Answer) {
		switch {
		case a.Err != nil:
			s.refuse(t, a.Err)
		case len(a.Body) > wire.MaxAnswerBytes:
			s.refuse(t, fault.New(fault.LimitExceeded, "the answer has %d bytes; the limit is %d",
				len(a.Body), wire.MaxAnswerBytes))
		case req.Op == call.Quests && !s.server.hasRoomFor(len(a.Body)):
			s.refuse(t, fault.New(fault.Busy, "too many bytes of answers are waiting to be read; ask again"))
		default:
			s.reply(t, a.Body)
		}
	})
}

// decodeObject reads a frame's JSON, and refuses a field that it does not know.
func decodeObject(payload []byte, into any) *fault.Error {
	// The decoder would mend such bytes, and so name another player.
	if !utf8.Valid(payload) {
		return fault.New(fault.InvalidRequest, "the request is not UTF-8 text")
	}
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fault.New(fault.InvalidRequest, "cannot read the request's JSON: %.256s", err)
	}
	if len(bytes.TrimSpace(payload[decoder.InputOffset():])) > 0 {
		return fault.New(fault.InvalidRequest, "the request goes on after its JSON object")
	}
	return nil
}

func parseRequest(payload []byte) (*call.Request, *fault.Error) {
	req := new(call.Request)
	switch cause := decodeObject(payload, req); {
	case cause != nil:
		return nil, cause
	case gameOps[req.Op] == 0:
		return nil, fault.New(fault.InvalidRequest, "op %.64q is not one of this protocol's", req.Op)
	case req.Only != nil || req.Attr != "":
		return nil, fault.New(fault.InvalidRequest, "only and attr are not fields of this protocol's requests")
	}
	return req, event.CheckPlayer(req.Player)
}

const (
	acting  = access.Display | access.Player
	looking = acting | access.ReadOnly
)

// gameOps lists what is allowed, and to which roles, so that a new operator's op is not exposed by default.
var gameOps = map[call.Op]access.Roles{
	call.Quests: looking, call.Badges: looking, call.Quest: looking, call.Boxes: looking,
	call.GetProfile: looking | access.Ingest, call.Grants: looking | access.Ingest,
	call.Accept: acting, call.Claim: acting, call.Abandon: acting, call.Reroll: acting,
	call.ClaimAll: acting, call.OpenBox: acting,
	call.PutProfile: access.Ingest, call.PatchProfile: access.Ingest, call.AckGrants: access.Ingest,
	call.UseKey: access.Ingest,
}

func (s *session) may(need access.Roles, player string) *fault.Error {
	return s.server.opts.Guard.Count(s.caller.May(need, player))
}

// subscription is a connection's one stream of a player.
type subscription struct {
	style  call.Style
	cancel func()
}

func (s *session) subscribeAs(t ticket, payload []byte) {
	var wish wire.Subscription
	if cause := decodeObject(payload, &wish); cause != nil {
		s.refuse(t, cause)
		return
	}
	s.subscribe(t, wish)
}

func (s *session) subscribe(t ticket, wish wire.Subscription) {
	player, style := wish.Player, wish.Plain()
	cause := cmp.Or(s.may(looking, player), event.CheckPlayer(player), wish.View.Check())
	streams, limit := s.server.opts.Streams, s.server.limits.subscriptions
	former, has := s.subs[player]
	switch {
	case cause != nil, has && former.style == style:
	case streams == nil:
		cause = fault.New(wire.Unsupported, "this server sends no notices")
	case !has && len(s.subs) >= limit:
		cause = fault.New(fault.LimitExceeded, "this connection has its limit of %d subscriptions", limit)
	default:
		var cancel func()
		cancel, cause = streams.Subscribe(player, style, func(notice []byte) { s.notify(player, notice) })
		if cause == nil {
			s.endSubscription(player)
			if s.subs == nil {
				s.subs = map[string]subscription{}
			}
			s.subs[player] = subscription{style, cancel}
		}
	}
	if cause != nil {
		s.refuse(t, cause)
		return
	}
	s.reply(t, emptyObject)
}

func (s *session) unsubscribe(t ticket, player string) {
	s.endSubscription(player)
	s.reply(t, emptyObject)
}

func (s *session) endSubscription(player string) {
	if sub, has := s.subs[player]; has {
		sub.cancel()
		delete(s.subs, player)
	}
}

func (s *session) notify(player string, notice []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A notice cannot be refused, and dropping it would leave the client unaware of the gap.
	if len(notice) > wire.MaxAnswerBytes-2*event.MaxPlayerBytes {
		s.failLocked(fault.New(wire.FrameTooLarge, "a notice has %d bytes; the limit is %d",
			len(notice), wire.MaxAnswerBytes))
		return
	}
	s.sendLocked(func(out []byte) []byte { return wire.AppendNotice(out, player, notice) })
}
