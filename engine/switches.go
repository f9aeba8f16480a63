package engine

import (
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store/switches"
)

// A switch is off, on, or in shadow mode, where the slow way is taken and compared with the fast one.

// modes are the switches as they stood at the start of a batch.
type modes struct {
	names, compression, values, prefilter switches.Mode
}

func readModes(b *switches.Board) modes {
	return modes{
		names:       b.ShortNames.Mode(),
		compression: b.Compression.Mode(),
		values:      b.ValueCache.Mode(),
		prefilter:   b.Prefilter.Mode(),
	}
}

// encode puts the player's changes into the write, in the style that the switches ask for.
func (r *rules) encode(j *job) {
	style := record.Style{LongNames: r.modes.names != switches.On, Uncompressed: r.modes.compression != switches.On}
	j.write.Fields, j.buf = r.player.Changes(j.write.Fields, j.buf[:0], style)
	compare := func(s *switches.Switch, other record.Style) {
		fields, _ := r.player.Changes(nil, nil, other)
		s.Compared(!record.Same(j.write.Fields, fields))
	}
	board := r.engine.opts.Switches
	if r.modes.names == switches.Shadow {
		compare(board.ShortNames, record.Style{Uncompressed: style.Uncompressed})
	}
	if r.modes.compression == switches.Shadow {
		compare(board.Compression, record.Style{LongNames: style.LongNames})
	}
}

// comparePrefilter counts the events that the prefilter would have dropped, and whether they moved a counter.
func comparePrefilter(board *switches.Board, in *input) {
	if in.wouldFilter && in.answer.Err == nil {
		board.Prefilter.Compared(in.counted)
	}
}
