package def

import "github.com/cespare/xxhash/v2"

// Audience is who a quest is for. Every part that is set must hold.
type Audience struct {
	Profile    Where
	Experiment *Experiment
	List       string
}

// Experiment admits the players whose bucket is at least From and below Until.
type Experiment struct {
	Name        string
	From, Until int
}

// Lists answers for the imported lists. A list that was never imported is empty.
type Lists interface {
	Has(list, player string) bool
}

// AdmittedList holds the players whom an operator has admitted to some quest. Their records say to which, so their
// events pass every audience's filter on the way there. No imported list can have this name.
const AdmittedList = "\tadmitted by an operator"

// Admits applies the parts of an audience that need no stored state: the experiment and the list.
func (a *Audience) Admits(player string, lists Lists) bool {
	if e := a.Experiment; e != nil {
		if bucket := Bucket(e.Name, player); bucket < e.From || bucket >= e.Until {
			return false
		}
	}
	return a.List == "" || lists != nil && lists.Has(a.List, player)
}

// Buckets is how many places an experiment has.
const Buckets = 100

// Bucket is a player's stable place, 0 to 99, in an experiment.
func Bucket(experiment, player string) int {
	var d xxhash.Digest
	d.Reset()
	_, _ = d.WriteString(experiment)
	_, _ = d.WriteString("\x00")
	_, _ = d.WriteString(player)
	return int(d.Sum64() % Buckets)
}
