package engine

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/jsonout"
	"github.com/questd/questd/internal/store"
)

const keepAnswers = 24 * time.Hour

// A kept answer is one line, "expiry fingerprint code", and then the body or the refusal's detail.
const (
	answerHead = "%d %x %s\n"
	answerOK   = "ok"
)

// fingerprint tells a repeat of a request from another request under the same key.
func fingerprint(req *call.Request) []byte {
	sum := digest("", string(jsonout.Must(req)))
	return sum[:]
}

func (j *job) keepAnswer(in *input) {
	untilMs := in.wallMs + keepAnswers.Milliseconds()
	code, body := answerOK, in.answer.Body
	if refusal := in.answer.Err; refusal != nil {
		code, body = string(refusal.Code), []byte(refusal.Detail)
	}
	kept := append(fmt.Appendf(nil, answerHead, untilMs, fingerprint(in.request), code), body...)
	j.write.Answers = append(j.write.Answers, store.Answer{Key: in.id, UntilMs: untilMs, Body: kept})
}

// replay answers a request whose key has been used within the last day, and reports whether it has.
func (j *job) replay(in *input) bool {
	kept := j.read.Answers[slices.Index(j.read.Keys, in.id)]
	if i := slices.IndexFunc(j.write.Answers, func(a store.Answer) bool { return a.Key == in.id }); i >= 0 {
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
	switch _, err := fmt.Sscanf(string(head)+"\n", answerHead, &untilMs, &request, &code); {
	case err != nil:
		in.answer.Err = fault.New(fault.Unavailable, "the answer kept under this idempotency key cannot be decoded: %v", err)
	case untilMs < in.wallMs:
		return false
	case !bytes.Equal(request, fingerprint(in.request)):
		in.answer.Err = fault.New(fault.InvalidRequest, "this idempotency key was used for a different request")
	case code == answerOK:
		in.answer.Body = body
	default:
		in.answer.Err = &fault.Error{Code: fault.Code(code), Detail: string(body)}
	}
	return true
}
