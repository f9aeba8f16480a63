package rewards

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/store"
)

// A retry that is further off than this is left to the poll.
const punctualWithin = 8 * time.Second

// visit is one attempt at one player's grants.
type visit struct {
	owed     store.Owed
	pending  []store.Grant
	offer    []store.Grant // the first of pending, as many as the player has room for in the body
	accepted []string
	alone    []string // tried in a POST of their own
	misses   int      // POSTs that have failed in a row
	refusal  error
	unread   bool // the store did not give the grants
}

// note takes the outcome of a POST. A success outweighs the failure of a larger body before it.
func (v *visit) note(grants []store.Grant, err error) {
	if err != nil {
		v.refusal = err
		return
	}
	for _, grant := range grants {
		v.accepted = append(v.accepted, grant.ID)
	}
	if len(grants) == len(v.offer) && len(v.alone) == 0 {
		v.refusal = nil
	}
}

func (v *visit) noteAlone(grant store.Grant, err error) {
	v.alone = append(v.alone, grant.ID)
	v.note([]store.Grant{grant}, err)
}

// untried lists the grants that were neither accepted nor refused alone.
func (v *visit) untried() []store.Grant {
	return slices.DeleteFunc(slices.Clone(v.pending), func(grant store.Grant) bool {
		return slices.Contains(v.accepted, grant.ID) || slices.Contains(v.alone, grant.ID)
	})
}

// deliver reads the players' grants, sends them and stores the outcome.
// Players for whom it is too late to start are handed back as they were.
func (p *Pusher) deliver(ctx context.Context, group []store.Owed, startBy time.Time) {
	posts := sending{p, startBy}
	visits := make([]visit, len(group))
	var offering []*visit
	for i, owed := range group {
		v := &visits[i]
		v.owed = owed
		if posts.mayPost(ctx) {
			p.read(ctx, v)
		}
		head := v.pending[:min(len(v.pending), webhook.MaxBatchItems)]
		v.offer = head[:webhook.Fit(bodies(head), len(group))]
		if len(v.offer) > 0 {
			offering = append(offering, v)
		}
	}
	posts.send(ctx, offering)
	if ctx.Err() != nil {
		for i := range visits {
			visits[i].refusal = nil // ours, not the receiver's
		}
	}
	p.finish(ctx, visits)
}

func (p *Pusher) read(ctx context.Context, v *visit) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var err error
	v.pending, err = p.queue.Pending(bounded, v.owed.Player)
	if err != nil && ctx.Err() == nil {
		v.unread = true
		p.complain("cannot read what is pending", err)
	}
}

// finish acknowledges what was accepted, and ends each player's hold. Where the store fails, the
// hold runs out and the grants are sent again.
func (p *Pusher) finish(ctx context.Context, visits []visit) {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	for i := range visits {
		v := &visits[i]
		if len(v.accepted) > 0 {
			if _, err := p.queue.Ack(ctx, v.owed.Player, v.accepted); err != nil {
				p.complain("cannot acknowledge a delivery", err)
				continue
			}
		}
		// Also after a success: a grant that was committed meanwhile waits behind the hold.
		next, wait := v.next()
		next.DueMs = p.now().Add(wait).UnixMilli()
		if err := p.queue.Reschedule(ctx, next); err != nil {
			p.complain("cannot schedule a delivery", err)
			continue
		}
		p.complain("the receiver did not accept a delivery; it will be sent again", v.refusal)
		p.stuck.update(v, next, wait)
		if wait == 0 {
			p.Wake()
		} else if wait <= punctualWithin {
			time.AfterFunc(wait, p.Wake)
		}
	}
}

func (v *visit) next() (store.Owed, time.Duration) {
	switch {
	case v.refusal != nil:
		tries := v.owed.Tries + 1
		wait := max(webhook.Backoff(tries, maxBackoff), webhook.AnswerIn(v.refusal).RetryAfter)
		return store.Owed{Player: v.owed.Player, Tries: tries, Refusal: v.refusal.Error()}, wait
	case len(v.accepted) > 0:
		return store.Owed{Player: v.owed.Player}, 0
	case v.unread:
		return v.owed, time.Second
	default:
		return v.owed, 0
	}
}
