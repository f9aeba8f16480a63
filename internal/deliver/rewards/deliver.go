package rewards

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/store"
)

// A retry that is further off than this is left to the poll.
const punctualWithin = 8 * time.Second

// visit is one attempt at one player's grants.
type visit struct {
	store.Delivery
	offer   []store.Grant // the first of Pending, as many as the player has room for in the body
	alone   []string      // tried in a POST of their own
	misses  int           // POSTs that have failed in a row
	refusal error
	wait    time.Duration // until the next delivery
}

// note takes the outcome of a POST. A success outweighs the failure of a larger body before it.
func (v *visit) note(grants []store.Grant, err error) {
	if err != nil {
		v.refusal = err
		return
	}
	for _, grant := range grants {
		v.Accepted = append(v.Accepted, grant.ID)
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
	return slices.DeleteFunc(slices.Clone(v.Pending), func(grant store.Grant) bool {
		return slices.Contains(v.Accepted, grant.ID) || slices.Contains(v.alone, grant.ID)
	})
}

// deliver reads the players' grants, sends them and stores the outcome.
// Players for whom it is too late to start are handed back as they were.
func (p *Pusher) deliver(ctx context.Context, group []store.Owed, startBy time.Time) {
	posts := sending{p, startBy}
	visits := make([]*visit, len(group))
	for i, owed := range group {
		visits[i] = &visit{Delivery: store.Delivery{Owed: owed}}
	}
	if posts.mayPost(ctx) {
		p.read(ctx, visits)
	}
	posts.send(ctx, fillBody(visits))
	if ctx.Err() != nil {
		for _, v := range visits {
			v.refusal, v.Err = nil, nil // ours, not the receiver's or the store's
		}
	}
	p.finish(ctx, visits)
}

func deliveriesOf(visits []*visit) []*store.Delivery {
	deliveries := make([]*store.Delivery, len(visits))
	for i, v := range visits {
		deliveries[i] = &v.Delivery
	}
	return deliveries
}

func (p *Pusher) read(ctx context.Context, visits []*visit) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	p.queue.ReadDeliveries(bounded, deliveriesOf(visits))
	for _, v := range visits {
		if ctx.Err() == nil {
			p.complain("cannot read what is pending", v.Err)
		}
	}
}

// fillBody chooses what each player offers, and returns those who offer something.
// If not everything fits one body, each has an equal share of it.
func fillBody(visits []*visit) (offering []*visit) {
	var all [][]byte
	for _, v := range visits {
		if len(v.Pending) > 0 {
			v.offer = v.Pending[:min(len(v.Pending), webhook.MaxBatchItems)]
			offering, all = append(offering, v), append(all, bodies(v.offer)...)
		}
	}
	if webhook.Fit(all, 1) < len(all) {
		for _, v := range offering {
			v.offer = v.offer[:webhook.Fit(bodies(v.offer), len(offering))]
		}
	}
	return offering
}

// finished holds the visits whose outcome is not stored yet.
type finished struct {
	storing sync.Mutex // held during the call to the store
	mu      sync.Mutex
	visits  []*visit
}

func (f *finished) add(visits []*visit) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.visits = append(f.visits, visits...)
}

func (f *finished) take() (visits []*visit) {
	f.mu.Lock()
	defer f.mu.Unlock()
	visits, f.visits = f.visits, nil
	return visits
}

// finish returns once the visits' outcome is stored. Each call costs the store a sync of its disk, so the
// deliveries that finish during one call share the next.
func (p *Pusher) finish(ctx context.Context, visits []*visit) {
	p.finished.add(visits)
	p.finished.storing.Lock()
	defer p.finished.storing.Unlock()
	waiting := p.finished.take()
	if len(waiting) > 0 {
		p.end(ctx, waiting)
	}
}

// end acknowledges what was accepted, and ends each player's hold. Where the store fails, the
// hold runs out and the grants are sent again.
func (p *Pusher) end(ctx context.Context, visits []*visit) {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	now := p.now()
	for _, v := range visits {
		// Also after a success: a grant that was committed meanwhile waits behind the hold.
		v.Owed, v.wait = v.next()
		v.DueMs = now.Add(v.wait).UnixMilli()
	}
	p.queue.EndDeliveries(ctx, deliveriesOf(visits))
	for _, v := range visits {
		if v.Err != nil {
			p.complain("cannot store the outcome of a delivery", v.Err)
			continue
		}
		p.complain("the receiver did not accept a delivery; it will be sent again", v.refusal)
		p.stuck.update(v)
		if v.wait == 0 {
			p.Wake()
		} else if v.wait <= punctualWithin {
			time.AfterFunc(v.wait, p.Wake)
		}
	}
}

func (v *visit) next() (store.Owed, time.Duration) {
	switch {
	case v.refusal != nil:
		tries := v.Tries + 1
		wait := max(webhook.Backoff(tries, maxBackoff), webhook.AnswerIn(v.refusal).RetryAfter)
		return store.Owed{Player: v.Player, Tries: tries, Refusal: v.refusal.Error()}, wait
	case len(v.Accepted) > 0:
		return store.Owed{Player: v.Player}, 0
	case v.Err != nil: // the store did not give the grants
		return v.Owed, time.Second
	default:
		return v.Owed, 0
	}
}
