package def

import (
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// ZoneField is the profile field that `zone: player` reads.
const ZoneField = "zone"

// CheckSent refuses an event of an attribute that only questd changes.
func (a *Attr) CheckSent() *fault.Error {
	if a == nil || a.Statistic == nil {
		return nil
	}
	return fault.New(fault.InvalidRequest, "%s is a statistic, which questd keeps itself; send %s instead",
		a.Name, a.Statistic.Attr.Name)
}

// CheckProfile refuses profile fields that the catalog's quests could not use. It takes the fields that were
// sent, so that a bad one which is stored already does not block a patch of the others.
func (c *Catalog) CheckProfile(sent event.Tags) *fault.Error {
	zone := sent.Get(ZoneField)
	if zone.Kind == event.Null {
		return nil
	}
	if _, ok := LoadZone(zone.Text); ok {
		return nil
	}
	for _, q := range c.Quests {
		if q.Calendar.PlayerZone {
			return fault.New(fault.InvalidRequest,
				"the profile's zone %.64q is no IANA zone, such as Europe/Berlin, which `zone: player` needs", zone)
		}
	}
	return nil
}
