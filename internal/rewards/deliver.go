package rewards

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/webhook"
)

const (
	// After a refusal, so many of a player's grants are tried in a POST each, so many at a time.
	maxApart    = 64
	apartAtOnce = 4
	// A retry that is further off than this is left to the poll.
	punctualWithin = 8 * time.Second
)

// visit is one attempt at one player's grants.
type visit struct {
	owed     store.Owed
	pending  []store.Grant
	accepted []string
	refusal  error
	unread   bool // the store did not give the grants
}

// deliver sends each grant at most once, so that a grant's retries keep to the backoff.
func (p *Pusher) deliver(ctx context.Context, group []store.Owed, startBy time.Time) {
	inTime := func() bool { return ctx.Err() == nil && time.Now().Before(startBy) }
	visits := make([]visit, len(group))
	for i, owed := range group {
		visits[i].owed = owed
		if inTime() {
			p.read(ctx, &visits[i])
		}
	}
	if suspect(group[0]) {
		p.sendApart(ctx, &visits[0], inTime)
	} else {
		p.sendTogether(ctx, visits)
	}
	if ctx.Err() != nil {
		for i := range visits {
			visits[i].refusal = nil // ours, not the receiver's
		}
	}
	p.settle(ctx, visits)
}

func (p *Pusher) read(ctx context.Context, v *visit) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var err error
	if v.pending, err = p.grants.Pending(bounded, v.owed.Player); err != nil && ctx.Err() == nil {
		v.unread = true
		p.complain("cannot read pending grants", err)
	}
}

func (p *Pusher) sendTogether(ctx context.Context, visits []visit) {
	var items [][]byte
	sent := make([][]store.Grant, len(visits))
	for i, v := range visits {
		var own [][]byte
		for _, grant := range v.pending[:min(len(v.pending), webhook.MaxBatchItems)] {
			own = append(own, grant.JSON)
		}
		n := webhook.Fit(own, len(visits))
		items, sent[i] = append(items, own[:n]...), v.pending[:n]
	}
	if len(items) == 0 {
		return
	}
	err := p.client.Post(ctx, webhook.Body("grants", items))
	for i := range visits {
		for _, grant := range sent[i] {
			visits[i].note(grant, err)
		}
	}
}

func (p *Pusher) sendApart(ctx context.Context, v *visit, inTime func() bool) {
	grants := pick(v.pending)
	tried, errs := make([]bool, len(grants)), make([]error, len(grants))
	var posts errgroup.Group
	posts.SetLimit(apartAtOnce)
	for i, grant := range grants {
		posts.Go(func() error {
			if tried[i] = inTime(); tried[i] {
				errs[i] = p.client.Post(ctx, webhook.Body("grants", [][]byte{grant.JSON}))
			}
			return nil
		})
	}
	_ = posts.Wait() // each error is in errs
	for i, grant := range grants {
		if tried[i] {
			v.note(grant, errs[i])
		}
	}
}

// pick takes the newest grants, which may never have been tried, and others by chance, so that
// no number of refused ones hides a good one for ever.
func pick(pending []store.Grant) []store.Grant {
	grants := slices.Clone(pending)
	slices.Reverse(grants)
	older := grants[min(len(grants), maxApart/2):]
	rand.Shuffle(len(older), func(i, j int) { older[i], older[j] = older[j], older[i] })
	return grants[:min(len(grants), maxApart)]
}

func (v *visit) note(grant store.Grant, err error) {
	if err != nil {
		v.refusal = err
	} else {
		v.accepted = append(v.accepted, grant.ID)
	}
}

// settle acknowledges what was accepted, and ends each player's hold. Where the store fails, the
// hold runs out and the grants are sent again.
func (p *Pusher) settle(ctx context.Context, visits []visit) {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	for i := range visits {
		v := &visits[i]
		if len(v.accepted) > 0 {
			if _, err := p.grants.Ack(ctx, v.owed.Player, v.accepted); err != nil {
				p.complain("cannot acknowledge delivered grants", err)
				continue
			}
		}
		// Also after a success: a grant that was committed meanwhile waits behind the hold.
		next, wait := v.next()
		next.DueMs = p.now().Add(wait).UnixMilli()
		if err := p.grants.Reschedule(ctx, next); err != nil {
			p.complain("cannot schedule a reward delivery", err)
			continue
		}
		p.complain("the reward receiver did not accept grants; they will be sent again", v.refusal)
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
		return store.Owed{Player: v.owed.Player, Tries: tries, Refusal: v.refusal.Error()}, webhook.Backoff(tries, maxBackoff)
	case len(v.accepted) > 0:
		return store.Owed{Player: v.owed.Player}, 0
	case v.unread:
		return v.owed, time.Second
	default:
		return v.owed, 0
	}
}
