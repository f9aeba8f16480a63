package engine

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

func init() { define(operation{offLane: useKey}, call.UseKey) }

const keepAnswers = 24 * time.Hour

var errKeyReused = fault.New(fault.InvalidRequest, "this idempotency key was used for a different request")

// keyHolders is how many made-up players hold the keys of useKey. That is room for two billion keys a day.
const keyHolders = 4096

// A kept answer is one line, "expiry fingerprint code", and then the body or the refusal's detail.
const (
	answerHead = "%d %x %s\n"
	answerOK   = "ok"
)

// fingerprint tells a repeat of a request from another request under the same key.
func fingerprint(req *call.Request) []byte {
	asked := *req
	asked.Lang, asked.View = "", "" // a repeat in another language or view asks for nothing else
	text := jsonout.Must(&asked)
	if req.Operation != nil { // a request's own JSON leaves it out
		text = append(text, jsonout.Must(req.Operation)...)
	}
	sum := digest("", string(text))
	return sum[:]
}

func (j *job) keepAnswer(in *input) {
	untilMs := in.wallMs + keepAnswers.Milliseconds()
	code, body := answerOK, in.answer.Body
	if in.answer.Err != nil {
		code, body = string(in.answer.Err.Code), []byte(in.answer.Err.Detail)
	}
	kept := append(fmt.Appendf(nil, answerHead, untilMs, fingerprint(in.request), code), body...)
	j.write.Answers = append(j.write.Answers, store.Answer{Key: in.key, UntilMs: untilMs, Body: kept})
}

// replayAnswer answers a request whose key has been used within the last day, and reports whether it has.
func (j *job) replayAnswer(in *input) bool {
	kept := j.read.Answers[slices.Index(j.read.Keys, in.key)]
	i := slices.IndexFunc(j.write.Answers, func(a store.Answer) bool { return a.Key == in.key })
	if i >= 0 {
		kept = j.write.Answers[i].Body
	}
	if kept == nil {
		return false
	}
	var (
		untilMs int64
		request []byte
		code    string
	)
	head, body, _ := bytes.Cut(kept, []byte("\n"))
	_, err := fmt.Sscanf(string(head)+"\n", answerHead, &untilMs, &request, &code)
	switch {
	case err != nil:
		in.answer.Err = fault.New(fault.Unavailable,
			"the answer kept under this idempotency key cannot be decoded: %v", err)
	case untilMs < in.wallMs:
		return false
	case !bytes.Equal(request, fingerprint(in.request)):
		in.answer.Err = errKeyReused
	case code == answerOK:
		in.answer.Body = body
	default:
		in.answer.Err = &fault.Error{Code: fault.Code(code), Detail: string(body)}
	}
	return true
}

// useKey ties a key to a request that belongs to no one player. It notes two ids in one step, one for the key and
// one for the key with the request's digest, so a repeat finds both and another request only the first.
// They are spread over the ids of made-up players, who get no record.
func useKey(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	key, pair := digest("@key", req.Key), digest("@request", req.Digest+req.Key)
	holder := fmt.Sprintf("@keys-%03x", (int(key[10])<<8|int(key[11]))%keyHolders)
	nowMs := e.nowMs()
	untilMs := nowMs + keepAnswers.Milliseconds()
	write := &store.Write{
		Player: holder, Partition: e.partition(holder), Fence: store.Unfenced,
		IDs: []store.ID{
			{Digest: store.IDDigest(key[:]), UntilMs: untilMs},
			{Digest: store.IDDigest(pair[:]), UntilMs: untilMs},
		},
	}
	e.opts.Store.Commit(ctx, rand.Text(), nowMs, []*store.Write{write})
	switch {
	case write.Result == store.Committed, write.Result == store.Seen && write.IDs[1].Seen:
		return emptyBody, nil
	case write.Result == store.Seen:
		return nil, errKeyReused
	case write.Err != nil:
		return nil, fault.New(fault.Unavailable, "the store failed: %v", write.Err)
	default:
		return nil, fault.New(fault.Unavailable, "the store has no room for the idempotency key")
	}
}
