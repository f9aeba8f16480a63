package kafkain

import "cmp"

// Names are the group and the dead-letter topic, with their defaults filled in.
func (f *Flags) Names() (group, deadLetters string) {
	group = cmp.Or(f.KafkaGroup, defaultGroup)
	return group, cmp.Or(f.KafkaDeadLetters, group+".dead")
}
