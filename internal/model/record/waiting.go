package record

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// WaitingField holds the rewards that found no room among the player's pending grants.
const WaitingField = "w"

const (
	// spanMs is how far a reward's time may be from that of the span which holds it.
	spanMs = int64(time.Hour / time.Millisecond)
	// seriesWeight is how many spans take the room of one Reward.
	seriesWeight = 4
	// maxWaitingWeight keeps the field to about half a megabyte before compression.
	maxWaitingWeight = 20_000
)

// Source is what names a reward, but for its player and its run.
type Source struct {
	Path     string  `json:"path,omitempty"`
	Quest    uint32  `json:"quest,omitempty"`
	Epoch    int64   `json:"epoch,omitempty"`
	Restarts int64   `json:"restarts,omitempty"`
	Opened   def.Day `json:"opened,omitempty"`
	Period   def.Day `json:"period,omitempty"`
	Round    int64   `json:"round,omitempty"`
	Task     uint32  `json:"task,omitempty"`
}

// Reward is what the grants of one action share, from run to run.
type Reward struct {
	Source
	ID     string  `json:"id,omitempty"` // only of one that has no Source
	Item   string  `json:"item"`
	Amount int64   `json:"amount"`
	Reason string  `json:"reason,omitempty"`
	Box    string  `json:"box,omitempty"`
	Meta   string  `json:"meta,omitempty"`
	Shown  def.Day `json:"shown,omitempty"` // the period that the grant names
}

// Span is runs that follow each other.
type Span struct {
	First  int64 `json:"r"`
	Count  int64 `json:"n"`
	TimeMs int64 `json:"t"` // of the first
}

// Series is the runs for which a reward is owed, oldest first. There is at least one.
type Series struct {
	Reward
	Spans []Span `json:"runs"`
}

// Waiting keeps a loop's rewards as spans of runs, so that it grows with time and not with their number.
type Waiting struct {
	Series []*Series

	byReward map[Reward]*Series
	dirty    bool
}

// Full reports whether nothing more should be added.
func (w *Waiting) Full() bool {
	weight := 0
	for _, series := range w.Series {
		weight += seriesWeight + len(series.Spans)
	}
	return weight >= maxWaitingWeight
}

// Add notes that a reward is owed for a run.
func (w *Waiting) Add(reward Reward, run, timeMs int64) {
	w.dirty = true
	series := w.seriesOf(reward)
	if n := len(series.Spans); n > 0 {
		last := &series.Spans[n-1]
		if run == last.First+last.Count && max(timeMs-last.TimeMs, last.TimeMs-timeMs) < spanMs {
			last.Count++
			return
		}
	}
	series.Spans = append(series.Spans, Span{First: run, Count: 1, TimeMs: timeMs})
}

func (w *Waiting) seriesOf(reward Reward) *Series {
	if w.byReward == nil {
		w.byReward = make(map[Reward]*Series, len(w.Series))
		for _, series := range w.Series {
			w.byReward[series.Reward] = series
		}
	}
	series := w.byReward[reward]
	if series == nil {
		series = &Series{Reward: reward}
		w.byReward[reward], w.Series = series, append(w.Series, series)
	}
	return series
}

// Take removes up to `most` runs from the oldest span. Something must be waiting.
func (w *Waiting) Take(most int64) (Reward, Span) {
	oldest := 0
	for i, series := range w.Series {
		if series.Spans[0].TimeMs < w.Series[oldest].Spans[0].TimeMs {
			oldest = i
		}
	}
	series := w.Series[oldest]
	span := &series.Spans[0]
	taken := Span{First: span.First, Count: min(span.Count, most), TimeMs: span.TimeMs}
	span.First += taken.Count
	span.Count -= taken.Count
	if span.Count == 0 {
		series.Spans = series.Spans[1:]
	}
	if len(series.Spans) == 0 {
		w.Series = slices.Delete(w.Series, oldest, oldest+1)
		delete(w.byReward, series.Reward)
	}
	w.dirty = true
	return series.Reward, taken
}

func (w *Waiting) decode(plain []byte) error {
	if err := json.Unmarshal(plain, &w.Series); err != nil {
		return err
	}
	for _, series := range w.Series {
		if series == nil || len(series.Spans) == 0 || slices.ContainsFunc(series.Spans, Span.empty) {
			return errors.New("a waiting reward has no runs")
		}
	}
	return nil
}

func (s Span) empty() bool { return s.Count < 1 }
