package rewards

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/store"
)

const (
	// maxMisses in a row end the halving of one player's grants. One bad grant in a full body takes nine.
	maxMisses = 10
	// Of the grants that halving did not reach, so many are tried in a POST each, so many at a time.
	maxStrays    = 8
	straysAtOnce = 4
)

// sending is the POSTs of one delivery.
type sending struct {
	*Pusher
	startBy time.Time
}

func (s sending) mayPost(ctx context.Context) bool {
	return ctx.Err() == nil && time.Now().Before(s.startBy) && !s.gate.heldOff()
}

func (s sending) post(ctx context.Context, grants []store.Grant) error {
	err := s.client.Post(ctx, webhook.Body(s.kind.field, bodies(grants)))
	answer := webhook.AnswerIn(err)
	if err == nil {
		s.gate.succeeded()
	} else if answer.Overloaded() {
		s.gate.holdOff(answer.RetryAfter)
	}
	return err
}

func bodies(grants []store.Grant) [][]byte {
	items := make([][]byte, len(grants))
	for i, grant := range grants {
		items[i] = grant.JSON
	}
	return items
}

// send posts the players' offers in one body. If that may have failed for what it held, it posts each half.
func (s sending) send(ctx context.Context, visits []*visit) {
	if len(visits) == 0 || !s.mayPost(ctx) {
		return
	}
	first := visits[0]
	if len(visits) == 1 && hangs(first.Owed) && !s.gate.down() {
		s.sendStrays(ctx, first, maxStrays) // the whole body would use up the time again
		return
	}
	var grants []store.Grant
	for _, v := range visits {
		grants = append(grants, v.offer...)
	}
	err := s.post(ctx, grants)
	for _, v := range visits {
		v.note(v.offer, err)
	}
	retry := first.Tries > 0
	switch {
	case err == nil || ctx.Err() != nil:
	case !s.worthSplitting(err, retry):
		s.gate.failed(retry)
		if len(visits) == 1 && suspect(first.Owed) && len(first.Pending) > 1 {
			s.sendStrays(ctx, first, 1) // what looks like an outage may be a bad grant in every body
		}
	case len(visits) > 1:
		for half := range slices.Chunk(visits, (len(visits)+1)/2) {
			if !s.gate.down() {
				s.send(ctx, half)
			}
		}
	default:
		first.refusal = nil
		s.halve(ctx, first, first.offer, err)
		s.sendStrays(ctx, first, maxStrays)
		if len(first.Accepted) == 0 {
			s.gate.failed(retry)
		}
	}
}

// worthSplitting holds for a 4xx, and for a body that fails again while the receiver is not down.
func (s sending) worthSplitting(err error, retry bool) bool {
	answer := webhook.AnswerIn(err)
	if errors.Is(err, webhook.ErrUnreachable) || answer.Overloaded() || answer.RetryAfter > 0 && !answer.Refused() {
		return false
	}
	return (answer.Refused() || retry) && !s.gate.down()
}

// halve looks for the bad ones among grants that failed together, and sends the others in order.
func (s sending) halve(ctx context.Context, v *visit, failed []store.Grant, failure error) {
	v.misses++
	if len(failed) == 1 {
		v.noteAlone(failed[0], failure)
		return
	}
	for half := range slices.Chunk(failed, (len(failed)+1)/2) {
		if v.misses >= maxMisses || !s.mayPost(ctx) || s.gate.down() {
			v.note(half, failure)
			continue
		}
		if err := s.post(ctx, half); err != nil {
			s.halve(ctx, v, half, err)
			continue
		}
		v.note(half, nil)
		v.misses = 0
	}
}

// sendStrays posts a few grants alone, so that no number of bad ones hides a good one for ever.
func (s sending) sendStrays(ctx context.Context, v *visit, limit int) {
	if v.refusal == nil && len(v.Accepted) > 0 {
		return // nothing is in their way
	}
	grants := pick(v.untried(), limit)
	tried, errs := make([]bool, len(grants)), make([]error, len(grants))
	var posts errgroup.Group
	posts.SetLimit(straysAtOnce)
	for i := range grants {
		posts.Go(func() error {
			tried[i] = s.mayPost(ctx)
			if tried[i] {
				errs[i] = s.post(ctx, grants[i:i+1])
			}
			return nil
		})
	}
	_ = posts.Wait() // each error is in errs
	for i, grant := range grants {
		if tried[i] {
			v.noteAlone(grant, errs[i])
		}
	}
}

// pick takes the newest grants, which may never have been tried, and others by chance.
func pick(grants []store.Grant, limit int) []store.Grant {
	slices.Reverse(grants)
	older := grants[min(len(grants), limit/4):]
	rand.Shuffle(len(older), func(i, j int) { older[i], older[j] = older[j], older[i] })
	return grants[:min(len(grants), limit)]
}

// suspect reports that a player's deliveries keep failing in a way that their own grants may cause.
func suspect(o store.Owed) bool {
	return o.Tries > 1 && !strings.HasPrefix(o.Refusal, webhook.ErrUnreachable.Error())
}

func hangs(o store.Owed) bool {
	return suspect(o) && strings.HasPrefix(o.Refusal, webhook.ErrTimeout.Error())
}
