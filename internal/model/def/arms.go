package def

import "slices"

// MaxSharedExperiments is how many experiments split the funnel of every quest, and not only those of their own.
// Each makes every step of every funnel count once more.
const MaxSharedExperiments = 8

// Arms are the parts into which the quests of one experiment cut its buckets.
type Arms struct {
	Name string
	// Shared says that it is among the catalog's first MaxSharedExperiments.
	Shared bool
	cuts   []int // rising, from 0 to 100
}

// Of returns the arm that holds a player's bucket.
func (a *Arms) Of(player string) Experiment {
	next, _ := slices.BinarySearch(a.cuts, Bucket(a.Name, player)+1)
	return Experiment{Name: a.Name, From: a.cuts[next-1], Until: a.cuts[next]}
}

// linkArms finds the catalog's experiments, in file order.
func (c *Catalog) linkArms() {
	c.Experiments = nil
	byName := map[string]*Arms{}
	for _, q := range c.Quests {
		if q.Audience == nil || q.Audience.Experiment == nil {
			continue
		}
		e := q.Audience.Experiment
		if byName[e.Name] == nil {
			byName[e.Name] = &Arms{Name: e.Name, Shared: len(byName) < MaxSharedExperiments, cuts: []int{0, 100}}
			c.Experiments = append(c.Experiments, byName[e.Name])
		}
		q.Arms = byName[e.Name]
		q.Arms.cuts = append(q.Arms.cuts, e.From, e.Until)
	}
	for _, arms := range c.Experiments {
		slices.Sort(arms.cuts)
		arms.cuts = slices.Compact(arms.cuts)
	}
}

// SharedExperiments are those that split the funnel of every quest.
func (c *Catalog) SharedExperiments() []*Arms {
	return c.Experiments[:min(len(c.Experiments), MaxSharedExperiments)]
}
