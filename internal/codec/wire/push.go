package wire

import (
	"encoding/binary"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// CountBytes is the size of the count that starts the payloads of Push and Outcomes.
const CountBytes = 2

// AppendPush appends a Push frame of count events, each as AppendEvent wrote it.
func AppendPush(dst []byte, flags Flags, id uint32, count int, events []byte) []byte {
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(Begin(dst, Push, flags, id), uint16(count))
	return End(append(dst, events...), start)
}

// ParsePush checks that a Push's payload divides into as many events as it says, before any takes effect.
func ParsePush(payload []byte) (count int, events []byte, err *fault.Error) {
	if len(payload) < CountBytes {
		return 0, nil, fault.New(fault.InvalidRequest, "the push has no count of events")
	}
	count, events = int(binary.BigEndian.Uint16(payload)), payload[CountBytes:]
	r := reader{data: events}
	for i := range count {
		size, ok := r.small()
		if !ok {
			size = r.uvarint()
		}
		r.take(size)
		if r.broken {
			return 0, nil, fault.New(fault.InvalidRequest,
				"the push ends before its event %d of %d does; none was taken", i+1, count)
		}
	}
	if extra := len(r.rest()); extra > 0 {
		return 0, nil,
			fault.New(fault.InvalidRequest, "the push has %d bytes after its %d events; none was taken", extra, count)
	}
	return count, events, nil
}

// NextEvent takes the first event off events that ParsePush returned or AppendEvent wrote.
func NextEvent(events []byte) (first, rest []byte) {
	size, n := binary.Uvarint(events)
	return events[n : n+int(size)], events[n+int(size):]
}

// Results holds what became of each event of a Push. Causes[i] is set where Outcomes[i] is Refused.
type Results struct {
	Outcomes []call.Outcome
	Causes   []*fault.Error
	// Changes is nil without TellChanges. Each is nil, or a client.PlayerChanges in JSON.
	Changes [][]byte
}

// Reset makes room for count events, none of which has a cause.
func (r *Results) Reset(count int) {
	r.Outcomes = append(r.Outcomes[:0], make([]call.Outcome, count)...)
	r.Causes = append(r.Causes[:0], make([]*fault.Error, count)...)
	r.Changes = nil
}

// AppendOutcomes appends an Outcomes frame.
func AppendOutcomes(dst []byte, id uint32, r *Results) []byte {
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(Begin(dst, Outcomes, 0, id), uint16(len(r.Outcomes)))
	for _, outcome := range r.Outcomes {
		dst = append(dst, byte(outcome))
	}
	var last *fault.Error
	for i, outcome := range r.Outcomes {
		if outcome != call.Refused {
			continue
		}
		// An overloaded server gives one cause thousands of times; an empty code repeats it.
		if cause := r.Causes[i]; last != nil && *cause == *last {
			dst = append(dst, 0)
		} else {
			dst, last = appendFault(dst, cause), cause
		}
	}
	for i, changes := range r.Changes {
		// The events are stored, so their outcomes must get through even if what they moved cannot.
		if later := len(r.Changes) - i; len(dst)-start+len(changes)+later+binary.MaxVarintLen32 > MaxAnswerBytes {
			changes = nil
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(changes))), changes...)
	}
	return End(dst, start)
}

// ParseOutcomes reads into r the payload of the Outcomes frame that answers a Push with these flags.
func ParseOutcomes(payload []byte, flags Flags, r *Results) (ok bool) {
	in := reader{data: payload}
	outcomes := in.take(uint64(in.byte())<<8 | uint64(in.byte()))
	r.Reset(len(outcomes))
	var last *fault.Error
	for i, b := range outcomes {
		outcome := call.Outcome(b)
		if outcome > call.Late {
			return false
		}
		r.Outcomes[i] = outcome
		if outcome != call.Refused {
			continue
		}
		if code := in.bytes(); len(code) > 0 {
			last = &fault.Error{Code: fault.Code(code), Detail: string(in.bytes())}
		}
		if last == nil {
			return false
		}
		r.Causes[i] = last
	}
	if flags&TellChanges != 0 {
		r.Changes = make([][]byte, len(outcomes))
		for i := range r.Changes {
			r.Changes[i] = append([]byte(nil), in.bytes()...)
		}
	}
	return !in.broken
}
