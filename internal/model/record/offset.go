package record

// OffsetPrefix, and then the name of a log, is the field of an Offset.
const OffsetPrefix = "k:"

// Offset is how far a log, such as a Kafka partition, has been applied to the player. It is written in the commit
// that applies a record, so it outlasts any crash, and unlike an event id it is never forgotten.
type Offset struct {
	next  int64
	dirty bool
}

// Offset returns the player's place in a log. Its field must have been read.
func (p *Player) Offset(log string) *Offset {
	if p.offsets[log] == nil {
		p.offsets[log] = new(Offset)
		p.fetch(OffsetPrefix, log)
	}
	return p.offsets[log]
}

// Pass moves past a record, and reports whether it is a new one. It asks for no commit: a record that
// changes nothing has not counted.
func (o *Offset) Pass(offset int64) bool {
	if offset < o.next {
		return false
	}
	o.next, o.dirty = offset+1, true
	return true
}

func (o *Offset) decode(text string) error {
	s := scanner{text: text}
	s.list(&o.next)
	return s.end()
}
