package def

import (
	"slices"
	"strconv"
)

// Link derives what the state machines need from what the parser filled in. Call it once, on a valid catalog.
func (c *Catalog) Link() {
	c.attrs = make(map[string]*Attr, len(c.Attrs))
	for i, attr := range c.Attrs {
		attr.Index, attr.Field, c.attrs[attr.Name] = i, attr.Name, attr
		if attr.Statistic != nil {
			attr.Statistic.Where.normalize()
			attr.Field = attr.StatisticField(0)
		}
	}
	c.boxes = make(map[string]*Box, len(c.Boxes))
	for _, box := range c.Boxes {
		c.boxes[box.Name] = box
	}
	c.quests = make(map[uint32]*Quest, len(c.Quests))
	c.fields = make(map[string]*Quest, len(c.Quests))
	for i, q := range c.Quests {
		q.Index, q.Field = i, q.FieldIn(q.Epoch)
		c.quests[q.ID], c.fields[q.Field] = q, q
		q.linkNeeds()
		c.UsesProfile = c.UsesProfile || q.UsesProfile()
	}
	for _, q := range c.Quests {
		q.link()
		q.normalize()
	}
	for _, attr := range c.Attrs {
		attr.makeSieves()
	}
	c.linkLanguages()
	c.linkArms()
}

// FieldIn names the quest's record in an epoch.
func (q *Quest) FieldIn(epoch int64) string {
	field := strconv.FormatUint(uint64(q.ID), 10)
	if epoch > 1 {
		field += "." + strconv.FormatInt(epoch, 10)
	}
	return field
}

// UsesProfile reports whether the quest reads the player's profile.
func (q *Quest) UsesProfile() bool {
	return q.Calendar.PlayerZone || q.TeamBy != "" || q.Audience != nil && len(q.Audience.Profile) > 0
}

// appendOnce relies on quests being linked one after the other.
func appendOnce(quests []*Quest, q *Quest) []*Quest {
	if len(quests) > 0 && quests[len(quests)-1] == q {
		return quests
	}
	return append(quests, q)
}

// linkNeeds ties the quest to those that it names.
func (q *Quest) linkNeeds() {
	need := func(quests []*Quest) {
		for _, other := range quests {
			if n := len(other.Dependents); n == 0 || other.Dependents[n-1] != q {
				q.Needs, other.Dependents = append(q.Needs, other), append(other.Dependents, q)
			}
		}
	}
	need(q.Requires)
	need(q.RequiresAny)
	if q.Unlock != nil {
		q.Unlock.Walk(func(c *Cond) { need(c.Quests) })
	}
	for _, t := range q.Tasks {
		t.WalkConds(func(c *Cond) {
			need(c.Quests)
			q.ReadsQuests = q.ReadsQuests || len(c.Quests) > 0
		})
	}
}

func (q *Quest) link() {
	q.HasEffects = len(q.Finish) > 0 || len(q.Dependents) > 0
	q.Eager = q.Hold > 0 // the first touch begins the deals
	q.Weekly = q.Reset == Weekly
	if q.Window != nil && q.Window.FromEvent != nil {
		q.watch(Trigger{Attr: q.Window.FromEvent})
		q.Window.FromEvent.Dated = true
	}
	if q.Unlock != nil {
		q.Unlock.Walk(q.linkGate)
	}
	for i, t := range q.Tasks {
		t.Index = i
		q.HasEffects = q.HasEffects || len(t.Options) > 0
		for name, rule := range t.Rules {
			if rule != nil {
				q.linkRule(t, RuleName(name), rule)
			}
		}
		t.Eager = t.eager()
		q.Eager = q.Eager || t.Eager
		q.NeedsEventTime = q.NeedsEventTime || t.ByDay
		q.Timed = q.Timed || t.Timed
	}
	q.Timed = q.Timed || q.Reset != NoReset || q.Window != nil
	q.linkAddingUp()
	q.WalkActions(q.linkAction)
	for _, t := range q.Tasks {
		for name, rule := range t.Rules {
			if rule != nil {
				rule.NeedsTimer = q.HasEffects && t.leadsToEffect(RuleName(name), 0)
			}
		}
	}
}

func (q *Quest) watch(t Trigger) {
	q.triggers, t.Attr.Watchers = append(q.triggers, t), appendOnce(t.Attr.Watchers, q)
}

// linkGate has a condition of `unlock` judged whenever its value changes. A remote one needs an event for that.
func (q *Quest) linkGate(c *Cond) {
	switch {
	case c.Kind.Drive != ByValue:
	case c.Attr.Source != "":
		q.watch(Trigger{Attr: c.Attr})
	default:
		c.Attr.Remember, c.Attr.Gates = true, append(c.Attr.Gates, Gate{q, c})
	}
}

func (q *Quest) linkAction(a *Action) {
	if a.Attr != nil {
		q.NeedsEventTime, a.Attr.Emitted = true, true
	}
	if a.By != nil && !slices.Contains(q.StepsBy, a.By) {
		a.By.Remember = a.By.Remember || a.By.Source == ""
		q.StepsBy = append(q.StepsBy, a.By)
	}
}

func (q *Quest) linkValue(attr *Attr) {
	if slices.Contains(q.Values, attr) {
		return
	}
	attr.Remember = attr.Remember || attr.Source == ""
	q.Values = append(q.Values, attr)
	if counted := attr.Statistic; counted != nil {
		q.feeds = append(q.feeds, Trigger{counted.Attr, counted.Where})
		counted.Attr.Watchers = appendOnce(counted.Attr.Watchers, q)
	}
}

func (q *Quest) linkRule(t *Task, name RuleName, rule *Rule) {
	q.HasEffects = q.HasEffects || len(rule.Do) > 0
	rule.When.Walk(func(c *Cond) {
		c.In = name
		t.ByDay = t.ByDay || c.Kind.ByDay
		q.Weekly = q.Weekly || c.MaxPerWeek > 0
		if c.Attr != nil {
			q.watch(Trigger{c.Attr, c.Where})
		}
		if c.ResetOn != nil {
			q.watch(*c.ResetOn)
		}
		switch c.Kind.Drive {
		case ByTime:
			t.Timed = true
		case ByValue:
			q.linkValue(c.Attr)
		case ByTasks:
			t.Branches = t.Branches || name == Accept
		case ByEvents:
			rule.addCounter(name, c)
		default:
		}
	})
}

// unaided reports whether the rule can fire, from fresh counters, with no event and no request.
func (t *Task) unaided(name RuleName) bool {
	rule := t.Rules[name]
	return rule != nil && rule.When.Can(func(leaf *Cond) bool {
		return leaf.Kind.Drive == ByTime || leaf.Kind.Drive.Standing()
	})
}

func (t *Task) eager() bool {
	accept := t.Rules[Accept]
	if accept.When.Kind.Drive != Always {
		return t.unaided(Accept) || t.ReadsTime(Accept)
	}
	return len(accept.Do) > 0 || slices.ContainsFunc([]RuleName{Complete, Timeout, Abandon}, func(name RuleName) bool {
		return t.unaided(name) || t.ReadsTime(name)
	})
}

// ReadsTime reports whether the rule's condition holds an `after`.
func (t *Task) ReadsTime(name RuleName) (timed bool) {
	if t.Timed && t.Rules[name] != nil {
		t.Rules[name].When.Walk(func(c *Cond) { timed = timed || c.Kind.Drive == ByTime })
	}
	return timed
}

var rulesAfter = [RuleCount][]RuleName{
	Accept: {Complete, Timeout, Abandon}, Timeout: {Loop}, Abandon: {Loop}, Loop: {Accept},
}

func (t *Task) leadsToEffect(name RuleName, seen uint8) bool {
	if name == Complete || name == Claim || len(t.Rules[name].Do) > 0 || name == Loop && t.Carry {
		return true
	}
	seen |= 1 << name
	return slices.ContainsFunc(rulesAfter[name], func(next RuleName) bool {
		return seen&(1<<next) == 0 && t.unaided(next) && t.leadsToEffect(next, seen)
	})
}
