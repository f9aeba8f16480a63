package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// Reply is what a request shows. It lasts until the machine's next input.
type Reply struct {
	Quests []effect.QuestView
	Grants []effect.Grant
	Result *explain.ActionResult // of an operator's action
	// Refusal says why the request did nothing. What came before it, such as a reset, still stands.
	Refusal *fault.Error
}

// Request handles a query, a player's request or a timer. After an error the records are void:
// start again without it.
func (m *Machine) Request(req *call.Request, wallMs int64) (Reply, *fault.Error) {
	atMs := wallMs
	if req.Op == call.Settle {
		atMs -= graceMs
	}
	var reply Reply
	if m.begin(atMs, wallMs, req.Op != call.Quest && req.Op != call.Peek && req.Op != call.Boxes) {
		earlier := len(m.log.Grants)
		if req.Op == call.Operate {
			reply.Result, reply.Refusal = m.operate(req)
		} else {
			reply.Quests, reply.Refusal = m.handle(req)
		}
		reply.Grants = m.log.Grants[earlier:]
	}
	return reply, m.end()
}

func (m *Machine) handle(req *call.Request) ([]effect.QuestView, *fault.Error) {
	if refusal := m.catalog.CheckProfile(req.Profile); refusal != nil {
		return nil, refusal
	}
	switch req.Op {
	case call.Quests, call.Peek:
		return m.lobby(req), nil
	case call.Quest, call.Accept, call.Claim, call.Abandon, call.Reroll:
		return m.onQuest(req)
	case call.ClaimAll:
		return nil, m.claimAll(req)
	case call.OpenBox:
		return nil, m.openBox(req.Box)
	case call.PutProfile:
		return nil, m.setProfile(event.Tags(nil).Merge(req.Profile))
	case call.PatchProfile:
		return nil, m.setProfile(m.player.Profile.Merge(req.Profile))
	case call.Refresh:
		return nil, m.refresh(req.Attr)
	case call.Settle:
		m.tick()
	default:
	}
	return nil, nil
}

// openRequested opens the quests that a request's filters pick, and judges them.
func (m *Machine) openRequested(req *call.Request) []*quest {
	defs := m.catalog.Quests
	if req.Quest != nil || req.Only != nil {
		ids := req.Only
		if req.Quest != nil {
			ids = []uint32{*req.Quest}
		}
		defs = nil
		for _, id := range ids {
			if d := m.catalog.Quest(id); d != nil {
				defs = append(defs, d)
			}
		}
	} else if !m.player.Whole {
		m.need.Whole = true
		return nil
	}
	quests := make([]*quest, 0, len(defs))
	for _, d := range defs {
		if (req.Class == "" || req.Class == d.Class) && (req.Area == "" || req.Area == d.Area) {
			q := m.open(d)
			q.evaluate()
			quests = append(quests, q)
		}
	}
	m.runQueued()
	return slices.DeleteFunc(quests, func(q *quest) bool { return !q.visible() })
}

func (m *Machine) lobby(req *call.Request) []effect.QuestView {
	quests := m.openRequested(req)
	if req.Only == nil {
		quests = slices.DeleteFunc(quests, func(q *quest) bool { return q.rec.Phase == record.Over })
	}
	return m.views(quests)
}

func notFound(req *call.Request) *fault.Error {
	if req.Quest == nil {
		return fault.New(fault.InvalidRequest, "quest is missing")
	}
	return fault.New(fault.NotFound, "this player has no quest %d", *req.Quest)
}

func (m *Machine) onQuest(req *call.Request) ([]effect.QuestView, *fault.Error) {
	if req.Quest == nil {
		return nil, notFound(req)
	}
	quests := m.openRequested(&call.Request{Quest: req.Quest})
	if len(quests) == 0 {
		return nil, notFound(req)
	}
	if req.Op != call.Quest {
		if refusal := quests[0].handleTaskRequest(req); refusal != nil {
			return nil, refusal
		}
		quests[0].resume()
		m.runQueued()
	}
	return m.views(quests), nil
}

func (m *Machine) claimAll(req *call.Request) *fault.Error {
	quests := m.openRequested(req)
	if req.Quest != nil && len(quests) == 0 {
		return notFound(req)
	}
	for claimed := true; claimed && m.refusal == nil; {
		claimed = false
		for _, q := range quests {
			for t := range q.tasks {
				if len(t.def.Options) == 0 && !q.stalled && t.claimForPlayer("claim") {
					claimed = true
					q.resume()
					m.runQueued()
				}
			}
		}
		if claimed && len(m.opened) > len(quests) {
			quests = m.openRequested(req) // an emit may have opened a window
		}
	}
	return nil
}

func (m *Machine) openBox(name string) *fault.Error {
	d := m.catalog.Box(name)
	if d == nil {
		return fault.New(fault.NotFound, "there is no box %q", name)
	}
	held := m.player.Holds(name)
	if held < max(d.OpensFrom, 1) {
		return fault.New(fault.ConditionUnmet, "box %q holds %d, and opens from %d", name, held, d.OpensFrom)
	}
	box := m.player.Box(name)
	m.log.Grants = append(m.log.Grants, effect.Grant{
		Origin: effect.Origin{TimeMs: m.nowMs, Reason: "box"},
		ID:     afterErasures(makeID(m.player.ID, "box/"+name, box.Openings), m.player.Erasures),
		Item:   d.Item, Amount: held, Box: name,
	})
	if g := m.log.Grants[len(m.log.Grants)-1]; m.explainer != nil {
		m.explainer.paid(g.Origin, explain.Payout{ID: g.ID, Item: g.Item, Amount: held, Box: name})
	}
	box.Amount, box.Openings = 0, box.Openings+1
	m.changed, m.log.Boxes = true, true
	return nil
}

// setProfile settles what was earned under the old profile before the new one applies.
func (m *Machine) setProfile(profile event.Tags) *fault.Error {
	if refusal := profile.Check("profile field"); refusal != nil {
		return refusal
	}
	quests := slices.DeleteFunc(m.openBegun(), func(q *quest) bool { return !q.def.UsesProfile() })
	judge := func() {
		for _, q := range quests {
			q.checkEligible()
			if q.catchUp(); q.rec.Begun() {
				q.resume()
			}
		}
		m.runQueued()
	}
	judge()
	for _, q := range quests {
		if field := q.def.TeamBy; field != "" && m.player.Profile.Get(field) != profile.Get(field) && q.awaitsTeam() {
			m.awaitSums(m.wallMs) // the team that the player leaves may have got there just now
		}
	}
	if m.player.Stored {
		m.noteEligibility(profile)
	}
	if !m.player.ProfileDirty {
		m.player.FormerProfile = m.player.Profile
	}
	m.player.Profile, m.player.ProfileDirty, m.changed = profile, true, true
	for _, q := range quests {
		q.playedMs = m.nowMs // a rule that was not in force fires now, not in the past
	}
	judge()
	return nil
}

func (m *Machine) refresh(name string) *fault.Error {
	attr := m.catalog.Attr(name)
	if attr == nil || attr.Source == "" {
		return fault.New(fault.InvalidRequest, "%q is not an attribute with a data service as its source", name)
	}
	for _, d := range attr.Watchers {
		q := m.open(d)
		if q.evaluate(); q.stale {
			m.refuseStale(q)
		}
	}
	m.runQueued()
	return nil
}

// tick goes on with held runs and looks at teams' sums. The deadlines were played by begin.
func (m *Machine) tick() {
	nowMs := m.nowMs
	for _, q := range m.openBegun() {
		q.recount()
		if q.resumeDeferred() || q.awaitsTeam() {
			// Held runs belong before the deadlines that waited for them.
			nextMs, _ := q.deadlines()
			m.nowMs = min(nowMs, nextMs-1)
			q.resume()
			m.nowMs = nowMs
			q.catchUp()
			q.recount()
		}
	}
	m.runQueued()
	m.changed = m.changed || m.player.AgainMs != 0
	m.player.AgainMs = 0
}

// resumeDeferred lets held runs go on, and reports whether there were any.
func (q *quest) resumeDeferred() (held bool) {
	if q.m.player.ReleaseMs != 0 {
		return false // they would only add to the rewards that wait
	}
	for t := range q.tasks {
		if t.rec.Deferred {
			t.rec.Deferred, held = false, true
			q.markDirty()
		}
	}
	return held
}

// awaitsTeam reports whether a task of the running period may complete with no input from this player.
func (q *quest) awaitsTeam() bool {
	for t := range q.tasks {
		if q.running() && q.model.awaits(t) {
			return true
		}
	}
	return false
}

// handleTaskRequest handles the player's own request on one task.
func (q *quest) handleTaskRequest(req *call.Request) *fault.Error {
	d := q.def.Task(req.Task)
	if d == nil || q.rec.Tasks[d.Index].Undealt {
		return fault.New(fault.NotFound, "this player has no task %d/%d", q.def.ID, req.Task)
	}
	t := q.task(d.Index)
	t.asked = true
	switch period := q.period(); {
	case q.stalled:
		q.m.refuseStale(q)
		return q.m.refusal
	case req.Period != "" && (period == 0 || req.Period != period.String()):
		return fault.New(fault.WrongState, "period %.32q of quest %d is not the current one", req.Period, q.def.ID)
	case req.Run != 0 && req.Run != t.rec.Loops+1:
		return fault.New(fault.WrongState, "task %d/%d is in run %d, not %d", q.def.ID, d.ID, t.rec.Loops+1, req.Run)
	}
	switch req.Op {
	case call.Accept:
		return t.accept()
	case call.Claim:
		return t.claim(req.Option)
	case call.Abandon:
		return t.fireOnRequest(def.Abandon, record.Active, "abandoned", nil)
	default:
		if p, ok := q.model.(pool); ok {
			return p.reroll(t)
		}
		return fault.New(fault.ConditionUnmet, "quest %d is not a pool, so it has no rerolls", q.def.ID)
	}
}

func (t task) accept() *fault.Error {
	looped := t.rec.State >= record.Done && t.ready(def.Loop)
	if looped {
		t.fire(def.Loop, "loop", nil)
	}
	refusal := t.fireOnRequest(def.Accept, record.Available, "accepted", nil)
	if refusal != nil && !looped {
		return refusal
	}
	t.rec.FromMs = t.q.m.nowMs
	return nil
}

func (t task) claim(name string) *fault.Error {
	completes := t.rec.State == record.Active && t.ready(def.Complete)
	if t.rec.State != record.Claimable && !completes {
		return t.wrongState("claimed")
	}
	var option *def.Option
	var names []string
	for i, o := range t.def.Options {
		if names = append(names, o.Name); o.Name == name {
			option = &t.def.Options[i]
		}
	}
	switch {
	case option == nil && len(names) > 0:
		return fault.New(fault.InvalidRequest, "a claim of task %d/%d must name one option of %q", t.q.def.ID, t.def.ID, names)
	case option == nil && name != "":
		return fault.New(fault.InvalidRequest, "task %d/%d has no options", t.q.def.ID, t.def.ID)
	case !completes:
		return t.fireOnRequest(def.Claim, record.Claimable, "claimed", option)
	}
	if t.fire(def.Complete, "complete", nil); t.ready(def.Claim) {
		t.fire(def.Claim, "claim", option)
	}
	return nil
}

// fireOnRequest fires a rule at the player's request, or says why it cannot.
func (t task) fireOnRequest(name def.RuleName, from record.State, verb string, option *def.Option) *fault.Error {
	q := t.q
	switch {
	case t.rec.State != from || q.rec.Phase != record.Open && name != def.Claim:
		return t.wrongState(verb)
	case t.ready(name):
		t.fire(name, name.String(), option)
		return nil
	case t.lacksRemoteValue(name):
		q.m.refuseStale(q)
		return q.m.refusal
	case t.def.Rules[name] == nil:
		return fault.New(fault.ConditionUnmet, "task %d/%d has no %s rule", q.def.ID, t.def.ID, name)
	}
	var unmet []string
	t.def.Rules[name].When.Walk(func(c *def.Cond) {
		if len(c.Parts) == 0 && !t.holds(c) {
			unmet = append(unmet, c.String())
		}
	})
	return fault.New(fault.ConditionUnmet, "the %s rule of task %d/%d still needs %q", name, q.def.ID, t.def.ID, unmet)
}
