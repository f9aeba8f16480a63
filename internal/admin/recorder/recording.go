package recorder

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

const (
	batchLines = 256
	keepAlive  = 15 * time.Second
	// maxMet bounds the players whose profile is known to be in the recording. Past it, they are read again.
	maxMet         = 1 << 20
	profileTimeout = 5 * time.Second
)

// Options say what to record.
type Options struct {
	Sample   float64 // the share of players
	Profiles bool
	Span     time.Duration
}

// Recording is one reader's copy.
type Recording struct {
	tap     *Tap
	opts    Options
	lines   chan line
	held    atomic.Int64 // bytes
	dropped atomic.Int64
	met     map[uint64]struct{}
}

type line struct {
	player  string
	timeMs  int64
	profile bool
	text    []byte
}

func (r *Recording) offer(l line) bool {
	if r.held.Add(int64(len(l.text))) <= bufferBytes {
		select {
		case r.lines <- l:
			return true
		default:
		}
	}
	r.held.Add(-int64(len(l.text)))
	r.dropped.Add(1)
	return false
}

// Copy hands whole lines to write until the span or ctx ends, or write fails. The first and the last are notes.
func (r *Recording) Copy(ctx context.Context, write func([]byte) error) error {
	end, idle := time.NewTimer(r.opts.Span), time.NewTicker(keepAlive)
	defer end.Stop()
	defer idle.Stop()
	text := r.note(nil, false)
	for {
		if err := write(text); err != nil {
			return err
		}
		select {
		case first := <-r.lines:
			text = r.batch(ctx, text[:0], first)
			if r.dropped.Load() > 0 {
				text = r.note(text, false)
			}
		case <-idle.C:
			text = append(text[:0], '\n')
		case <-end.C:
			return write(r.note(r.drain(ctx), true))
		case <-ctx.Done():
			return write(r.note(r.drain(ctx), false))
		}
	}
}

func (r *Recording) note(text []byte, end bool) []byte {
	return Note{Sample: r.opts.Sample, Dropped: r.dropped.Swap(0), End: end}.Append(text)
}

func (r *Recording) drain(ctx context.Context) (text []byte) {
	ctx, cancel := context.WithTimeout(ctx, profileTimeout)
	defer cancel()
	for r.Stop(); len(r.lines) > 0; {
		text = r.batch(ctx, text, <-r.lines)
	}
	return text
}

// batch appends what is waiting, after the profiles of the players who are new to the recording.
func (r *Recording) batch(ctx context.Context, text []byte, first line) []byte {
	lines := []line{first}
	for len(lines) < batchLines && len(r.lines) > 0 {
		lines = append(lines, <-r.lines)
	}
	if r.opts.Profiles && ctx.Err() == nil {
		text = r.appendProfiles(ctx, text, lines)
	}
	for _, l := range lines {
		text = append(text, l.text...)
		r.held.Add(-int64(len(l.text)))
	}
	return text
}

// appendProfiles leaves a profile that cannot be read for the player's next event.
func (r *Recording) appendProfiles(ctx context.Context, text []byte, lines []line) []byte {
	type reply struct {
		line
		call.Answer
	}
	if len(r.met) >= maxMet {
		clear(r.met)
	}
	replies, asked := make(chan reply, len(lines)), map[string]bool{}
	for _, l := range lines {
		key := xxhash.Sum64String(l.player)
		if _, met := r.met[key]; l.profile && !asked[l.player] {
			r.met[key] = struct{}{}
		} else if !met && !asked[l.player] {
			asked[l.player] = true
			r.tap.next.Submit(&call.Request{Op: call.GetProfile, Player: l.player}, func(a call.Answer) {
				replies <- reply{l, a}
			})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, profileTimeout)
	defer cancel()
	for range len(asked) {
		select {
		case got := <-replies:
			profile := event.Event{Player: got.player, Attr: ProfileAttr, TimeMs: got.timeMs}
			if got.Err != nil || profile.Tags.UnmarshalJSON(got.Body) != nil {
				continue
			}
			r.met[xxhash.Sum64String(got.player)] = struct{}{}
			if len(profile.Tags) > 0 {
				text = append(intake.AppendJSON(text, &profile), '\n')
			}
		case <-ctx.Done():
			return text
		}
	}
	return text
}
