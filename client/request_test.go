package client_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/netio"
)

func TestRequests(t *testing.T) {
	l := newLedger()
	var sent []byte
	var body string
	l.answer = func(req *call.Request) call.Answer {
		if len(req.Key) > 8 {
			req.Key = "new"
		}
		sent, _ = json.Marshal(req)
		return call.Answer{Body: []byte(body)}
	}
	ctx, c := dial(t, serve(t, l, netio.Options{}).Addr(), client.Options{})

	const paid, acted = `{"grants":[{"id":"g"}]}`, `{"quest":{"id":1},"grants":[{"id":"g"}]}`
	const task = `"player":"p","quest":1,"task":2,`
	grants := []client.Grant{{ID: "g"}}
	result := client.Result{Quest: client.Quest{ID: 1}, Grants: grants}
	for _, test := range []struct {
		do         func() (any, error)
		sent, body string
		want       any
	}{
		{func() (any, error) { return c.Quests(ctx, "p", client.InClass("c"), client.InArea("a")) },
			`"quests","player":"p","class":"c","area":"a"`, `{"quests":[{"id":1}]}`, client.Lobby{Quests: []client.Quest{{ID: 1}}}},
		{func() (any, error) { return c.Quest(ctx, "p", 0) }, `"quest","player":"p","quest":0`, `{"name":"n"}`, client.Quest{Name: "n"}},
		{func() (any, error) { return c.Accept(ctx, "p", 1, 2) }, `"accept",` + task + `"idempotency_key":"new"`, acted, result},
		{func() (any, error) { return c.Abandon(ctx, "p", 1, 2) }, `"abandon",` + task + `"idempotency_key":"new"`, acted, result},
		{func() (any, error) { return c.Reroll(ctx, "p", 1, 2) }, `"reroll",` + task + `"idempotency_key":"new"`, acted, result},
		{func() (any, error) {
			return c.Claim(ctx, "p", 1, 2, client.Choose("o"), client.Seen("d", 3), client.IdempotencyKey("k"))
		}, `"claim",` + task + `"option":"o","period":"d","run":3,"idempotency_key":"k"`, acted, result},
		{func() (any, error) { return c.ClaimAll(ctx, "p", client.InQuest(1)) }, `"claim_all","player":"p","quest":1,"idempotency_key":"new"`, paid, grants},
		{func() (any, error) { return c.OpenBox(ctx, "p", "b") }, `"open_box","player":"p","box":"b","idempotency_key":"new"`, paid, grants},
		{func() (any, error) { return c.Grants(ctx, "p") }, `"grants","player":"p"`, paid, grants},
		{func() (any, error) { return nil, c.AckGrants(ctx, "p", "g") }, `"ack_grants","player":"p","ids":["g"]`, `{"acknowledged":1}`, nil},
		{func() (any, error) { return c.Boxes(ctx, "p") }, `"boxes","player":"p"`, `{"boxes":[{"name":"b"}]}`, []client.Box{{Name: "b"}}},
		{func() (any, error) { return c.Profile(ctx, "p") }, `"get_profile","player":"p"`,
			`{"a":9007199254740993,"b":1.5,"c":true,"d":"x"}`, client.Profile{"a": int64(9007199254740993), "b": 1.5, "c": true, "d": "x"}},
		{func() (any, error) { return c.PutProfile(ctx, "p", client.Profile{"a": 1}) }, `"put_profile","player":"p","profile":{"a":1}`, `{}`, client.Profile{}},
		{func() (any, error) { return c.PatchProfile(ctx, "p", client.Profile{"a": nil}) }, `"patch_profile","player":"p","profile":{"a":null}`, `{}`, client.Profile{}},
	} {
		l.with(func() { body = test.body })
		got, err := test.do()
		l.with(func() {
			if err != nil || string(sent) != `{"op":`+test.sent+`}` || !reflect.DeepEqual(got, test.want) {
				t.Errorf("%s: sent %s, got %+v, %v", test.sent, sent, got, err)
			}
		})
	}

	_, nested := c.PutProfile(ctx, "p", client.Profile{"a": []int{1}})
	_, mangled := c.Quests(ctx, "\xff")
	huge := c.AckGrants(ctx, "p", strings.Repeat("x", 2<<20))
	if client.CodeOf(nested) != client.CodeInvalidRequest || client.CodeOf(mangled) != client.CodeInvalidRequest || client.CodeOf(huge) != client.CodeLimitExceeded {
		t.Errorf("got %v, %v and %v", nested, mangled, huge)
	}
}

func TestRequestIsResentUnderOneKey(t *testing.T) {
	l := newLedger()
	r := newRelay(t, serve(t, l, netio.Options{}).Addr())
	var keys []string
	l.with(func() {
		l.answer = func(req *call.Request) call.Answer {
			switch keys = append(keys, req.Key); len(keys) {
			case 1:
				return call.Answer{Err: fault.New(fault.Busy, "full")}
			case 2:
				r.cut()
				return call.Answer{Body: []byte(`{}`)}
			default:
				return call.Answer{Err: fault.New(fault.WrongState, "done")}
			}
		}
	})
	ctx, c := dial(t, r.Addr(), client.Options{})
	for range 2 {
		if _, err := c.Claim(ctx, "p", 1, 1); client.CodeOf(err) != client.CodeWrongState {
			t.Errorf("got %v", err)
		}
	}
	l.with(func() {
		if len(keys) != 4 || keys[0] != keys[1] || keys[0] != keys[2] || keys[0] == keys[3] {
			t.Errorf("keys %q", keys)
		}
	})
}

func TestSubscription(t *testing.T) {
	before, after := newLedger(), newLedger()
	after.answer = func(*call.Request) call.Answer { return call.Answer{Body: []byte(`{}`)} }
	first, second := serve(t, before, netio.Options{}), serve(t, after, netio.Options{})
	r := newRelay(t, first.Addr())
	ctx, c := dial(t, r.Addr(), client.Options{})
	sub, err := c.Subscribe(ctx, "p")
	must(t, err)
	twin, err := c.Subscribe(ctx, "p")
	must(t, err)
	notify := func(l *ledger) { l.with(func() { l.subs["p"]([]byte(`{"player":"p"}`)) }) }
	expect := func(s *client.Subscription, want error) {
		t.Helper()
		if notice, err := s.Next(ctx); !errors.Is(err, want) || err == nil && notice.Player != "p" {
			t.Fatalf("got %+v and %v, want %v", notice, err, want)
		}
	}
	notify(before)
	expect(sub, nil)
	expect(twin, nil)
	twin.Close()
	expect(twin, client.ErrClosed)

	r.point(second.Addr())
	must(t, first.Shutdown(ctx))
	expect(sub, client.ErrMissed)

	for range 100 {
		notify(after)
	}
	_, err = c.Boxes(ctx, "p") // its answer follows the notices
	must(t, err)
	for range 63 {
		expect(sub, nil)
	}
	expect(sub, client.ErrMissed)

	sub.Close()
	after.await(t, "the server to hear of the close", func() bool { return len(after.subs) == 0 })
	last, err := c.Subscribe(ctx, "q")
	must(t, err)
	must(t, c.Close())
	expect(last, client.ErrClosed)
}
