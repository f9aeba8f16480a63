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

func parseRequest(payload []byte) (*call.Request, *fault.Error) {
	// The decoder would mend such bytes, and so name another player.
	if !utf8.Valid(payload) {
		return nil, fault.New(fault.InvalidRequest, "the request is not UTF-8 text")
	}
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	req := new(call.Request)
	if err := decoder.Decode(req); err != nil {
		return nil, fault.New(fault.InvalidRequest, "cannot read the request's JSON: %.256s", err)
	}
	switch {
	case len(bytes.TrimSpace(payload[decoder.InputOffset():])) > 0:
		return nil, fault.New(fault.InvalidRequest, "the request goes on after its JSON object")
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
	call.Quests: looking, call.Quest: looking, call.Boxes: looking,
	call.GetProfile: looking | access.Ingest, call.Grants: looking | access.Ingest,
	call.Accept: acting, call.Claim: acting, call.Abandon: acting, call.Reroll: acting,
	call.ClaimAll: acting, call.OpenBox: acting,
	call.PutProfile: access.Ingest, call.PatchProfile: access.Ingest, call.AckGrants: access.Ingest,
	call.UseKey: access.Ingest,
}

func (s *session) may(need access.Roles, player string) *fault.Error {
	return s.server.opts.Guard.Count(s.caller.May(need, player))
}

func (s *session) subscribe(t ticket, player string) {
	cause := cmp.Or(s.may(looking, player), event.CheckPlayer(player))
	streams, limit := s.server.opts.Streams, s.server.limits.subscriptions
	switch {
	case cause != nil, s.subs[player] != nil:
	case streams == nil:
		cause = fault.New(wire.Unsupported, "this server sends no notices")
	case len(s.subs) >= limit:
		cause = fault.New(fault.LimitExceeded, "this connection has its limit of %d subscriptions", limit)
	default:
		var cancel func()
		cancel, cause = streams.Subscribe(player, func(notice []byte) { s.notify(player, notice) })
		if cause == nil {
			if s.subs == nil {
				s.subs = map[string]func(){}
			}
			s.subs[player] = cancel
		}
	}
	if cause != nil {
		s.refuse(t, cause)
		return
	}
	s.reply(t, emptyObject)
}

func (s *session) unsubscribe(t ticket, player string) {
	if cancel := s.subs[player]; cancel != nil {
		cancel()
		delete(s.subs, player)
	}
	s.reply(t, emptyObject)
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
