package httpapi

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store/jsondoc"
)

// This file answers an operator's request that is sent again under its Idempotency-Key, on any node, from the
// answer that was kept. It comes after the change, so what pays keeps its key in the commit itself instead.

const (
	keyHeader = "Idempotency-Key"

	answersPrefix = "answers/" // + the UTC date, a slash and the key's digest
	answersFormat = 1
	maxAnswers    = 10_000
	// keyLease is how long a repeat is told to wait for a first try that has not ended.
	keyLease = 15 * time.Second
)

// unkept are the routes that honour a key themselves, and those that are safe to repeat and whose answers name
// players, which an erase would have to find.
var unkept = []string{
	"act", "start-job",
	"cancel-job", "export-player", "put-trace", "import-progress", "record",
	"cold-sink", "cold-thaw", "cold-verify", "cold-rebuild",
}

type keptAnswer struct {
	Format  int    `json:"format"`
	Request string `json:"request"` // a keyed digest
	ETag    string `json:"etag,omitempty"`
	Body    []byte `json:"body"`
}

// keyedRequest is an operator's request that has a key.
type keyedRequest struct {
	*exchange
	key     string    // a keyed digest
	request hash.Hash // of the method, the address and as much of the body as has been read
}

// once runs serve, unless the request is an operator's and has succeeded before under its key.
func (x *exchange) once(rt *route, serve func() error) error {
	key := x.r.Header.Get(keyHeader)
	_, byOperator := x.w.(*audited)
	dryRun, _ := strconv.ParseBool(x.r.URL.Query().Get("dry_run"))
	if key == "" || !byOperator || dryRun || x.r.Method == http.MethodGet || slices.Contains(unkept, rt.id) {
		return serve()
	}
	if len(key) > call.MaxKeyBytes {
		return fault.New(fault.LimitExceeded, "the idempotency key has %d bytes; the limit is %d", len(key), call.MaxKeyBytes)
	}
	keyed := &keyedRequest{exchange: x, key: x.digest(key), request: sha256.New()}
	fmt.Fprintln(keyed.request, x.r.Method, x.r.URL.Path, x.r.URL.Query().Encode())
	x.r.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(x.r.Body, keyed.request), x.r.Body}

	release, err := keyed.lease()
	if err != nil {
		return err
	}
	defer release()
	kept, err := keyed.find()
	switch {
	case err != nil:
		return err
	case kept != nil:
		return keyed.replay(kept)
	}
	x.beforeAnswer = keyed.keep
	return serve()
}

func (x *exchange) digest(text string) string {
	info := x.api.Store.Info()
	return info.Pseudonym(text)
}

// afterCaller bounds what must be done even if the caller has gone, as one whose answer is lost has.
func (x *exchange) afterCaller() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(x.r.Context()), auditTimeout)
}

// lease keeps two tries from running side by side.
func (k *keyedRequest) lease() (release func(), err error) {
	ctx, cancel := k.quick()
	defer cancel()
	owner, name := rand.Text(), answersPrefix+k.key
	held, err := k.api.Store.Lease(ctx, owner, keyLease, name)
	if err != nil {
		return nil, err
	}
	if !held[0] {
		return nil, fault.New(fault.Busy, "a request with this idempotency key is still running; send it again")
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(k.r.Context()), failedAuditTimeout)
		defer cancel()
		_, _ = k.api.Store.Lease(ctx, owner, 0, name) // it runs out by itself
	}, nil
}

func answersOf(day time.Time) string { return answersPrefix + day.UTC().Format(time.DateOnly) + "/" }

// find returns the answer that was kept today or yesterday, or nil. It deletes older ones.
func (k *keyedRequest) find() (*keptAnswer, error) {
	ctx, cancel := k.quick()
	defer cancel()
	names, err := k.api.Store.ListDocs(ctx, answersPrefix)
	if err != nil {
		return nil, err
	}
	current, _ := slices.BinarySearch(names, answersOf(time.Now().Add(-24*time.Hour)))
	const deletedAtOnce = 20
	for _, name := range names[:min(current, deletedAtOnce)] {
		if err := jsondoc.Delete(ctx, k.api.Store, name); err != nil {
			return nil, err
		}
	}
	for _, name := range names[current:] {
		if path.Base(name) == k.key {
			kept, _, err := jsondoc.Get[keptAnswer](ctx, k.api.Store, name, answersFormat)
			return &kept, err
		}
	}
	if len(names[current:]) >= maxAnswers {
		return nil, fault.New(fault.LimitExceeded,
			"%d operators' requests have had an idempotency key since yesterday, which is the limit", maxAnswers)
	}
	return nil, nil
}

// fingerprint tells a repeat from another request. It reads what is left of the body.
func (k *keyedRequest) fingerprint() string {
	_, _ = io.CopyN(io.Discard, k.r.Body, maxListBytes) // one that breaks off matches no other
	return k.digest(string(k.request.Sum(nil)))
}

func (k *keyedRequest) replay(kept *keptAnswer) error {
	if kept.Request != k.fingerprint() {
		return fault.New(fault.InvalidRequest, "this idempotency key was used for a different request")
	}
	if kept.ETag != "" {
		k.w.Header().Set("ETag", kept.ETag)
	}
	return k.pass(kept.Body)
}

// keep cannot undo the change, so its failure goes to the log.
func (k *keyedRequest) keep(body []byte) {
	ctx, cancel := k.afterCaller()
	defer cancel()
	kept := keptAnswer{answersFormat, k.fingerprint(), k.w.Header().Get("ETag"), body}
	if err := jsondoc.Put(ctx, k.api.Store, answersOf(time.Now())+k.key, kept); err != nil {
		k.api.Log.Error("an operator's request would run again under its idempotency key", "error", err)
	}
}
