package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
)

// The scheduled publishes are a blob that the head names. So the one compare-and-set that makes a version live also
// marks its schedule as made, and nothing is made twice, or both made and cancelled.

const (
	// MaxWaiting bounds the scheduled publishes that wait, each of which every publish is tried against.
	MaxWaiting = 32
	// maxEnded is how many of the others stay listed.
	maxEnded = 50
)

// ScheduleState says how a scheduled publish stands.
type ScheduleState string

// The states. Only Waiting is ever left.
const (
	Waiting   ScheduleState = "waiting"
	Made      ScheduleState = "made"
	Failed    ScheduleState = "failed"
	Cancelled ScheduleState = "cancelled"
)

// Scheduled describes a scheduled publish.
type Scheduled struct {
	ID      int64         `json:"id"`
	At      time.Time     `json:"at"`
	State   ScheduleState `json:"state" enum:"waiting,made,failed,cancelled"`
	Note    string        `json:"note,omitempty"`
	By      string        `json:"by,omitempty" doc:"The name of the token that scheduled it."`
	Base    int64         `json:"base" doc:"The version that its files began from."`
	After   int64         `json:"after,omitempty" doc:"The scheduled publish whose files they began from, if any."`
	Changes []string      `json:"changes" nullable:"false" doc:"Such as: quest 7 added. The first 100."`
	Problem string        `json:"problem,omitempty" doc:"Why it failed or, while it waits, why it would fail as things stand."`
	Ended   time.Time     `json:"ended,omitzero" doc:"When it was made, failed or was cancelled."`
	Version int64         `json:"version,omitempty" doc:"The version that it made; absent if its changes were live already."`
}

// String names it in a sentence.
func (s Scheduled) String() string {
	return fmt.Sprintf("scheduled publish %d (%s)", s.ID, s.At.Format(time.RFC3339))
}

// plan is a scheduled publish as it is stored. The patch says what it does; the files only say how it was written.
type plan struct {
	Scheduled
	Patch     blob   `json:"patch"`
	Digest    string `json:"digest"` // of the patch
	BaseFiles blob   `json:"base_files"`
	Files     blob   `json:"files"`
}

type agenda struct {
	LastID  int64  `json:"last_id"`
	Waiting []plan `json:"waiting"` // in the order in which they are made
	Ended   []plan `json:"ended"`   // newest first
}

// agendaRef is what the head holds of the agenda, so that a poll need not read it.
type agendaRef struct {
	Agenda blob      `json:"agenda,omitempty"`
	Due    time.Time `json:"due,omitzero"` // of the first that waits
}

func (r *Registry) getAgenda(ctx context.Context, h head) (agenda, error) {
	return getJSONBlob[agenda](ctx, r, h.Agenda)
}

func (r *Registry) putAgenda(ctx context.Context, a agenda) (ref agendaRef, err error) {
	if len(a.Waiting) > 0 {
		ref.Due = a.Waiting[0].At
	}
	ref.Agenda, err = r.putJSONBlob(ctx, a)
	return ref, err
}

// swapAgenda changes the agenda alone, if the head is still that of live.
func (r *Registry) swapAgenda(ctx context.Context, live *edition, a agenda) (err error) {
	next := *live
	if next.head.agendaRef, err = r.putAgenda(ctx, a); err != nil {
		return err
	}
	if next.rev, err = r.putJSON(ctx, headDoc, live.rev, next.head); err != nil {
		return err
	}
	r.install(&next)
	return nil
}

func (a agenda) find(id int64) (plan, error) {
	for _, one := range slices.Concat(a.Waiting, a.Ended) {
		if one.ID == id {
			return one, nil
		}
	}
	return plan{}, fault.New(fault.NotFound, "there is no scheduled publish %d", id)
}

// ending is the agenda once a plan no longer waits.
func (a agenda) ending(ended plan) agenda {
	a.Waiting = slices.DeleteFunc(slices.Clone(a.Waiting), func(one plan) bool { return one.ID == ended.ID })
	a.Ended = append([]plan{ended}, a.Ended[:min(len(a.Ended), maxEnded-1)]...)
	return a
}

// Scheduled lists the publishes that wait, soonest first, and then the latest that have ended.
func (r *Registry) Scheduled(ctx context.Context) ([]Scheduled, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, unavailable(err)
	}
	live := r.live.Load()
	a, err := r.getAgenda(ctx, live.head)
	if err != nil {
		return nil, unavailable(err)
	}
	var ahead *standing
	if len(a.Waiting) > 0 { // the forecast goes through every quest
		ahead, err = r.standingOf(ctx, live)
	}
	if err != nil {
		return nil, unavailable(err)
	}
	list := []Scheduled{}
	for _, one := range a.Waiting {
		one.Problem = ahead.problems[one.ID]
		list = append(list, one.Scheduled)
	}
	for _, one := range a.Ended {
		list = append(list, one.Scheduled)
	}
	return list, nil
}

// ScheduledFiles returns the files that a publish was scheduled with.
func (r *Registry) ScheduledFiles(ctx context.Context, id int64) (base int64, files []catalog.File, err error) {
	if err := r.Refresh(ctx); err != nil {
		return 0, nil, unavailable(err)
	}
	a, err := r.getAgenda(ctx, r.live.Load().head)
	if err != nil {
		return 0, nil, unavailable(err)
	}
	found, err := a.find(id)
	if err != nil {
		return 0, nil, err
	}
	files, err = r.getFileBlob(ctx, found.Files)
	return found.Base, files, unavailable(err)
}

// Cancel keeps a scheduled publish from being made. Repeating it is safe.
func (r *Registry) Cancel(ctx context.Context, id int64) (Scheduled, error) {
	return changeHead(ctx, r, func(live *edition) (Scheduled, error) {
		a, err := r.getAgenda(ctx, live.head)
		if err != nil {
			return Scheduled{}, err
		}
		found, err := a.find(id)
		switch {
		case err != nil || found.State == Cancelled:
			return found.Scheduled, err
		case found.State == Made:
			return Scheduled{}, fault.New(fault.WrongState, "%s has been made; only a rollback undoes it", found)
		case found.State == Failed:
			return Scheduled{}, fault.New(fault.WrongState, "%s has failed, and no longer waits", found)
		}
		found.State, found.Ended = Cancelled, r.second()
		return found.Scheduled, r.swapAgenda(ctx, live, a.ending(found))
	})
}

// second is the time as it is shown to people.
func (r *Registry) second() time.Time { return r.opts.Now().UTC().Truncate(time.Second) }
