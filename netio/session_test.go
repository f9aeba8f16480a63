package netio

import (
	"slices"
	"testing"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
)

func TestPush(t *testing.T) {
	each(t, nil, func(_ *testing.T, r *rig) {
		p := r.greet()
		events := []string{"a/win", "a", "?", "/win", "a/seen", "a/old", "a/park"}
		p.send(push(0, 1, events...), push(wire.Received, 2, events...), push(0, 3))
		p.expectOutcomes(2, "queued ignored invalid_request invalid_request queued queued queued")
		p.expectOutcomes(3, "")
		r.service.release()
		p.expectOutcomes(1, "applied ignored invalid_request invalid_request duplicate too_old applied")
	})
}

func TestOnlyThoseWhoAskHearThatAnEventWasLate(t *testing.T) {
	each(t, nil, func(_ *testing.T, r *rig) {
		p := r.greet()
		p.send(push(0, 1, "a/late"))
		p.expectOutcomes(1, "applied")
		p.send(push(wire.TellLate, 2, "a/late", "a/win"))
		p.expectOutcomes(2, "late applied")
	})
}

func TestBusyHoldsThePlayersLaterEvents(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		p := r.greet()
		p.send(push(0, 1, "a/win/1", "a/busy/2", "b/win/3", "a/win/4"), push(wire.Chained, 2, "a/win/5", "b/win/6"), push(0, 3, "a/win/7"))
		p.expectOutcomes(1, "applied busy applied busy")
		p.expectOutcomes(2, "busy applied")
		p.expectOutcomes(3, "applied")
		if got := r.service.ids(); got != "1 3 6 7" {
			t.Errorf("queued %s", got)
		}
	})
}

func TestRequestsAreAnsweredWhenDone(t *testing.T) {
	each(t, func(_ *Options, l *limits) { l.requests = 2 }, func(t *testing.T, r *rig) {
		p := r.greet()
		const slow = `{"op":"quests","player":"slow","class":"park"}`
		p.send(frame(wire.Request, 1, slow), frame(wire.Request, 2, `{"op":"boxes","player":"quick"}`+"\r\n"))
		if got := string(p.expect(wire.Answer, 2)); got != `"quick"` {
			t.Errorf("got %s", got)
		}
		p.send(frame(wire.Request, 3, slow), frame(wire.Request, 4, slow))
		p.expectFault(wire.Error, 4, fault.Busy)
		r.service.release()
		p.expect(wire.Answer, 1)
		p.expect(wire.Answer, 3)
	})
}

func TestRecoverableErrors(t *testing.T) {
	request := func(body string) []byte { return frame(wire.Request, 5, body) }
	whole := string(push(0, 5, "a/win/1", "a/win/2")[wire.HeaderBytes:])
	cases := map[fault.Code][][]byte{
		fault.InvalidRequest: {
			request(``), request(`null`), request(`{"op":`), request(`{"op":"quests"}`),
			request(`{"op":"erase","player":"a"}`), request(`{"op":"dump","player":"a"}`),
			request(`{"op":"quests","player":"a","colour":1}`), request(`{"op":"quests","player":"a","only":[]}`),
			request(`{"op":"quests","player":"a"}}`), request("{\"op\":\"quests\",\"player\":\"\xff\"}"),
			request(`{"op":"claim","player":"a","operation":{"action":"complete"}}`), request(`{"op":"operate","player":"a"}`),
			frame(wire.Push, 5, ""), frame(wire.Push, 5, whole[:len(whole)-1]), frame(wire.Push, 5, whole+"x"),
			frame(wire.Subscribe, 5, ""),
		},
		fault.NotFound:   {request(`{"op":"quests","player":"a","class":"missing"}`)},
		wire.Unsupported: {frame(0x7f, 5, "later"), frame(wire.Answer, 5, ""), push(0x80, 5, "a/win/3")},
	}
	// One credit, so that a refusal that kept its credit would end the connection.
	each(t, func(o *Options, _ *limits) { o.Credits = 1 }, func(t *testing.T, r *rig) {
		p := r.greet()
		for code, frames := range cases {
			for _, bad := range frames {
				p.send(bad)
				p.expectFault(wire.Error, 5, code)
			}
		}
		p.ping()
		if got := r.service.ids(); got != "" {
			t.Errorf("queued %s", got)
		}
	})
}

func TestFatalErrorsHarmNoOtherConnection(t *testing.T) {
	each(t, func(o *Options, _ *limits) { o.Credits = 2 }, func(_ *testing.T, r *rig) {
		bystander := r.greet()
		for _, c := range []struct {
			peer  *peer
			input []byte
			code  fault.Code
		}{
			{r.connect(), []byte("GET / HTTP/1.1\r\n\r\n"), wire.ProtocolError},
			{r.connect(), frame(wire.Ping, 1, ""), wire.ProtocolError},
			{r.connect(), frame(wire.Hello, 0, "HTTP\x01\x00"), wire.ProtocolError},
			{r.connect(), wire.AppendHello(nil, wire.Greeting{}), wire.UnsupportedVersion},
			{r.greet(), helloFrame, wire.ProtocolError},
			{r.greet(), frame(wire.Ping, 1, string(make([]byte, wire.MaxFrameBytes+1))), wire.FrameTooLarge},
			{r.greet(), push(0, 1, "a", "a", "a"), wire.CreditsExceeded},
		} {
			c.peer.send(c.input)
			c.peer.expectFault(wire.Fatal, 0, c.code)
			bystander.ping()
		}
	})
}

func TestOverrunEndsAfterTheAnswersOwed(t *testing.T) {
	big := func(id uint32) []byte {
		return frame(wire.Request, id, `{"op":"quests","player":"a","class":"park"}`+string(slices.Repeat([]byte{' '}, 600<<10)))
	}
	for name, tune := range map[string]func(*Options, *limits){
		"credits": func(o *Options, _ *limits) { o.Credits = 1 },
		"bytes":   func(_ *Options, l *limits) { l.byteCredits = wire.MaxFrameBytes + wire.HeaderBytes },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, tune, func(t *testing.T, r *rig) {
				p := r.greet()
				p.send(big(1))
				s := r.snapshot()[0]
				locked := func(holds func() bool) func() bool {
					return func() bool {
						s.mu.Lock()
						defer s.mu.Unlock()
						return holds()
					}
				}
				until(t, "the first request", locked(func() bool { return s.owed.requests == 1 }))
				p.send(big(2))
				until(t, "the overrun", locked(func() bool { return s.phase == failing }))
				until(t, "the service to have it", func() bool { r.service.release(); return locked(func() bool { return s.phase > failing })() })
				p.expect(wire.Answer, 1)
				p.expectFault(wire.Fatal, 0, wire.CreditsExceeded)
			})
		})
	}
}

func TestSubscriptions(t *testing.T) {
	each(t, func(_ *Options, l *limits) { l.subscriptions = 2 }, func(t *testing.T, r *rig) {
		p := r.greet()
		for _, player := range []string{"a", "b", "a"} {
			p.send(frame(wire.Subscribe, 1, player))
			p.expect(wire.Answer, 1)
		}
		p.send(frame(wire.Subscribe, 2, "c"))
		p.expectFault(wire.Error, 2, fault.LimitExceeded)
		r.service.notify("a", []byte(`{"n":1}`))
		if player, notice, _ := wire.ParseNotice(p.expect(wire.Notice, 0)); string(player) != "a" || string(notice) != `{"n":1}` {
			t.Errorf("got %s for %s", notice, player)
		}
		p.send(frame(wire.Unsubscribe, 3, "a"))
		p.expect(wire.Answer, 3)
		if r.service.notify("a", nil) {
			t.Error("still subscribed")
		}
		_ = p.Close()
		until(t, "the close to unsubscribe", func() bool { return !r.service.notify("b", nil) })
	})
}
