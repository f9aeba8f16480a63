package registry_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/tools/scenario"
)

// TestMain seeds the property. Flags on the command line are parsed later, and win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// wednesday is when the play begins.
var wednesday = time.Date(2027, 3, 10, 10, 0, 0, 0, time.UTC)

var mapNames = []string{"a", "b", "c"}

// design is a catalog. The tasks of quest 1 count kills on some maps. Quest 2 only shows a statistic.
type design struct {
	removed, drop bool
	epoch         int
	reset, window string
	more          string       // further fields of quest 1
	goals         map[int]goal // by task
	statistic     []string     // the maps on which it counts
}

type goal struct {
	measure string // every kill adds 1 to each of them
	maps    []string
	negated bool // the maps are written as those that they are not
	target  int
	hidden  bool // until it is complete
}

const byCount = "count: kill"

func drawMaps(t *rapid.T) []string {
	return rapid.SampledFrom([][]string{{"a"}, {"a"}, {"b"}, {"a", "b"}, {"b", "c"}}).Draw(t, "maps")
}

func drawGoal(t *rapid.T) goal {
	return goal{
		measure: byCount, maps: drawMaps(t), negated: rapid.Bool().Draw(t, "negated"),
		target: rapid.IntRange(1, 5).Draw(t, "target"),
	}
}

func (g goal) task(id int) string {
	test := "[" + strings.Join(g.maps, ", ") + "]"
	if g.negated {
		others := slices.DeleteFunc(slices.Clone(mapNames), func(name string) bool { return slices.Contains(g.maps, name) })
		test = "{not: [" + strings.Join(others, ", ") + "]}"
	}
	show := map[bool]string{true: "completed", false: "always"}[g.hidden]
	return fmt.Sprintf(
		"{id: %d, show: %s, complete: {when: {%s, where: {map: %s}, at_least: %d}}, claim: {do: [{grant: item%[1]d}]}}",
		id, show, g.measure, test, g.target)
}

func (d design) ids() []int { return slices.Sorted(maps.Keys(d.goals)) }

func (d design) String() string {
	quests := "{id: 2, tasks: [{id: 1, complete: {when: {value: kills, at_least: 99}}}]}"
	if !d.removed {
		var tasks []string
		for _, id := range d.ids() {
			tasks = append(tasks, d.goals[id].task(id))
		}
		unclaimed := map[bool]string{true: "drop", false: "grant"}[d.drop]
		quests += fmt.Sprintf(", {id: 1, epoch: %d, reset: %s, window: {%s}, unclaimed: %s, tasks: [%s], %s}",
			d.epoch, d.reset, d.window, unclaimed, strings.Join(tasks, ", "), d.more)
	}
	return fmt.Sprintf("{attributes: {kill: {}, kills: {count: kill, where: {map: [%s]}}}, quests: [%s]}",
		strings.Join(d.statistic, ", "), quests)
}

func (d *design) changeGoal(change func(*goal)) {
	g := d.goals[1]
	change(&g)
	d.goals[1] = g
}

func setWindow(window string) func(*rapid.T, *design) {
	return func(_ *rapid.T, d *design) { d.window = window }
}

// schedule is one whose first occurrence is open when the play begins.
const schedule = "from: 2027-03-09, every: 7d, lasts: 3d"

var edits = map[string]func(*rapid.T, *design){
	"change a goal":      func(t *rapid.T, d *design) { d.goals[1] = drawGoal(t) },
	"add a task":         func(t *rapid.T, d *design) { d.goals[3] = drawGoal(t) },
	"remove a task":      func(_ *rapid.T, d *design) { delete(d.goals, 2) },
	"remove the quest":   func(_ *rapid.T, d *design) { d.removed = true },
	"restart":            func(_ *rapid.T, d *design) { d.epoch++ },
	"end":                setWindow("until: 2027-03-10T10:05:00Z"),
	"end but for claims": setWindow("until: 2027-03-10T10:05:00Z, claim_until: 2027-03-20"),
	"extend":             setWindow("until: 2027-05-01"),
	"reset daily":        func(_ *rapid.T, d *design) { d.reset = "day" },

	"move the schedule":       setWindow("from: 2027-02-08, every: month, lasts: 5d"),
	"end the occurrence":      setWindow("from: 2027-03-09, every: 7d, lasts: 1d"),
	"leave it open to claims": setWindow("from: 2027-03-09, every: 7d, lasts: 1d, claim_for: 2d"),
	"put the occurrence off":  setWindow("from: 2027-03-11, every: 7d, lasts: 3d"),
	"change the statistic":    func(t *rapid.T, d *design) { d.statistic = drawMaps(t) },
	"add a gate":              func(_ *rapid.T, d *design) { d.more = "unlock: {value: kills, at_least: 99}" },
	"hold the tasks":          func(_ *rapid.T, d *design) { d.more = "model: pool, pick: 2, hold: 2" },
	"hide a task":             func(_ *rapid.T, d *design) { d.changeGoal(func(g *goal) { g.hidden = true }) },
	"change a measure": func(t *rapid.T, d *design) {
		measures := rapid.SampledFrom([]string{"sum: kill", "gain: kill, of: points", "distinct: kill, tag: victim"})
		d.changeGoal(func(g *goal) { g.measure = measures.Draw(t, "measure") })
	},
}

// progress is one task of the player, as a reader of the reports takes it to be.
type progress struct {
	state        string
	count        int
	formerCount  int    // before the count started at 0
	stateWhenCut string // by the window
}

// reader knows how events count. Of publishes, it knows only what their reports say.
type reader struct {
	t        *rapid.T
	live     design
	tasks    map[int]*progress
	putAside map[int]*progress // those of the epoch that ended
	granted  map[string]int

	statistic, formerStatistic int
	closed, locked             bool // quest 1
}

func (r *reader) start() {
	r.tasks = map[int]*progress{}
	for id := range r.live.goals {
		r.tasks[id] = &progress{state: "active"}
	}
}

func (r *reader) kill(onMap string) {
	if slices.Contains(r.live.statistic, onMap) {
		r.statistic++
	}
	if r.closed || r.locked {
		return
	}
	for id, goal := range r.live.goals {
		if task := r.tasks[id]; !r.live.removed && task.state == "active" && slices.Contains(goal.maps, onMap) {
			task.count++
			r.judge(id)
		}
	}
}

func (r *reader) judge(id int) {
	if task := r.tasks[id]; task.state == "active" && task.count >= r.live.goals[id].target {
		task.state = "claimable"
	}
}

func (r *reader) settle(line string, id int) {
	switch task := r.tasks[id]; {
	case task.state != "claimable" || strings.Contains(line, "claims stay open"):
	case strings.Contains(line, "what is claimable is paid"):
		task.state = "done"
		r.granted[fmt.Sprint("item", id)]++
	case strings.Contains(line, "what is claimable is dropped"):
		task.state = "expired"
	default:
		r.t.Fatalf("%q does not say what becomes of a claimable task", line)
	}
}

var taskNamed = regexp.MustCompile(`\b1/(\d)`)

// read takes in one line of a report. `was` is the catalog that the publish replaced.
func (r *reader) read(line string, urgent bool, was design) {
	var named []int
	for _, match := range taskNamed.FindAllStringSubmatch(line, -1) {
		named = append(named, int(match[1][0]-'0'))
	}
	var takes bool
	switch {
	case strings.HasPrefix(line, "statistic"):
		takes = r.readOfStatistic(line)
	case len(named) > 0:
		takes = r.readOfTask(line, named[0], named[1:])
	default:
		takes = r.readOfQuest(line, was)
	}
	if takes != urgent {
		r.t.Fatalf("%q: urgent is %t", line, urgent)
	}
}

// readOfStatistic, readOfTask and readOfQuest report whether the line ends something or takes it away.
func (r *reader) readOfStatistic(line string) bool {
	switch {
	case strings.Contains(line, "is dropped"):
		r.formerStatistic, r.statistic = r.statistic, 0
	case strings.Contains(line, "comes back"):
		r.statistic = r.formerStatistic
	default:
		return false
	}
	return true
}

func (r *reader) readOfTask(line string, id int, tiers []int) bool {
	says := func(words string) bool { return strings.Contains(line, words) }
	task := r.tasks[id]
	if says("what was dropped is claimable again") && task.state == "expired" {
		task.state = "claimable"
	}
	switch {
	case says("removed"):
		r.settle(line, id)
		return true
	case says("added"):
		r.tasks[id] = &progress{state: "active"}
		for _, tier := range tiers {
			r.tasks[id].count = max(r.tasks[id].count, r.tasks[tier].count)
		}
	case says("brought back") && len(tiers) > 0:
		for _, tier := range tiers {
			task.count = max(task.count, r.tasks[tier].count)
		}
	case says("starts at 0"):
		task.formerCount, task.count = task.count, 0
		return true
	case says("comes back"):
		task.count = task.formerCount
		return true
	case says("progress is kept"), says("resume the progress"):
	default:
		r.t.Fatalf("%q is not understood", line)
	}
	r.judge(id)
	return false
}

func (r *reader) readOfQuest(line string, was design) bool {
	says := func(words string) bool { return strings.Contains(line, words) }
	switch {
	case says("unfinished progress ends now"):
		for id := range was.goals {
			r.settle(line, id)
		}
		return true
	case says("and progress starts again"):
		for id := range was.goals {
			r.settle(line, id)
		}
		r.start()
		return true
	case says("closes now"):
		r.closed = true
		return true
	case says("opens now"):
		r.closed = false
	case says("for anyone else it is locked"):
		r.locked = r.live.more != "" && !r.hasProgress()
	case says("ends now; unfinished tasks expire"):
		for id, task := range r.tasks {
			task.stateWhenCut = task.state
			r.settle(line, id)
			if task.state == "active" {
				task.state = "expired"
			}
		}
		r.closed = strings.Contains(r.live.window, "every") && !says("claims stay open") // until the next occurrence
		return true
	case says("resume as they stood"):
		r.closed = false
		for _, task := range r.tasks {
			if task.state == "expired" {
				task.state = task.stateWhenCut
			}
		}
	case says("progress starts at 0"):
		r.putAside = r.tasks
		r.start()
	case says("resume the progress"):
		if r.putAside != nil {
			r.tasks = r.putAside
		}
		for _, task := range r.tasks {
			if says("what was dropped is claimable again") && task.state == "expired" {
				task.state = "claimable"
			}
		}
	case says("held tasks lose their progress at the next reset"), says("progress is lost at the next reset"):
		return true
	case says("deadlines move"), says("progress is kept"), says("done stays so"), says("no longer recurs"):
	default:
		r.t.Fatalf("%q is not understood", line)
	}
	return false
}

func (r *reader) hasProgress() bool {
	return slices.ContainsFunc(r.live.ids(), func(id int) bool { return r.tasks[id].count > 0 })
}

// shown is what the lobby is to show of a task of quest 1.
func (r *reader) shown(id int) string {
	task, goal := r.tasks[id], r.live.goals[id]
	switch {
	case r.live.removed, r.closed && !r.hasClaimable(), goal.hidden && task.state == "active":
		return "hidden"
	case r.locked, r.closed && task.count == 0:
		return "locked"
	case task.state == "active":
		return fmt.Sprintf("active %d/%d", task.count, goal.target)
	default:
		return task.state
	}
}

func (r *reader) hasClaimable() bool {
	return slices.ContainsFunc(r.live.ids(), func(id int) bool { return r.tasks[id].state == "claimable" })
}

// expectations are the steps of a scenario that pass if the reader is right.
func (r *reader) expectations() []string {
	states := []string{fmt.Sprintf("2/1: active %d/99", r.statistic)}
	for _, id := range r.live.ids() {
		states = append(states, fmt.Sprintf("1/%d: %s", id, r.shown(id)))
	}
	granted, _ := json.Marshal(r.granted)
	return []string{"granted: " + string(granted), "expect: {" + strings.Join(states, ", ") + "}"}
}

func memory(t *rapid.T) store.Store {
	s, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// play is a scenario that is being written, and a registry that is given the same publishes for their reports.
type play struct {
	reader
	registry *registry.Registry
	now      time.Time
	steps    []string
}

func (p *play) wait() {
	p.now = p.now.Add(10 * time.Minute)
	p.steps = append(p.steps, "wait: 10m")
}

func (p *play) kills() {
	for _, onMap := range rapid.SliceOfN(rapid.SampledFrom(mapNames), 1, 8).Draw(p.t, "kills") {
		p.kill(onMap)
		tags := fmt.Sprintf("{map: %s, points: 1, victim: %d}", onMap, len(p.steps))
		p.steps = append(p.steps, "event: {attr: kill, tags: "+tags+"}")
	}
	p.wait()
}

func (p *play) publish(d design) (*registry.Report, error) {
	return p.registry.Publish(p.t.Context(), registry.Publish{Files: []catalog.File{{Data: []byte(d.String())}}})
}

// change adds a step that makes `next` live, and the steps that check its report.
func (p *play) change(step string, next design, report *registry.Report, err error) {
	if err != nil {
		p.t.Fatal(err)
	}
	was := p.live
	p.live = next
	step += " # " + strings.Join(report.Changes, " | ")
	if mode := rapid.SampledFrom([]string{"live", "pause", "shadow"}).Draw(p.t, "mode"); mode == "live" {
		p.steps = append(p.steps, step)
	} else {
		p.steps = append(p.steps, mode+": 1", step, "wait: 5m", "resume: 1")
		p.now = p.now.Add(5 * time.Minute)
	}
	for i, line := range report.Changes {
		p.read(line, i < report.Urgent, was)
	}
	p.wait()
	p.wait() // the timer of a quest that was paused may take this long
	p.steps = append(p.steps, p.expectations()...)
}

func TestWhatTheReportSaysIsWhatHappens(t *testing.T) {
	for name, edit := range edits {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			first := design{
				epoch: 1, reset: "week", drop: rapid.Bool().Draw(t, "drop"),
				window: rapid.SampledFrom([]string{"until: 2027-04-01", schedule}).Draw(t, "window"),
				goals:  map[int]goal{1: drawGoal(t), 2: drawGoal(t)}, statistic: drawMaps(t),
			}
			second := first
			second.goals = maps.Clone(first.goals)
			edit(t, &second)

			p := &play{reader: reader{t: t, live: first, granted: map[string]int{}}, now: wednesday}
			var err error
			p.registry, err = registry.Open(
				t.Context(),
				registry.Options{Docs: memory(t), Now: func() time.Time { return p.now }},
			)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := p.publish(first); err != nil {
				t.Fatal(err)
			}
			p.start()
			p.kills()
			report, err := p.publish(second)
			p.change("publish: "+second.String(), second, report, err)
			p.kills()
			report, err = p.registry.Rollback(t.Context(), registry.Rollback{To: 1})
			p.change("rollback: 1", first, report, err)
			p.kills()

			steps := strings.Join(append(p.steps, p.expectations()...), "\n  - ")
			text := fmt.Sprintf(
				"catalog: %s\nstart: %s\nsteps:\n  - %s\n",
				first,
				wednesday.Format(time.RFC3339),
				steps,
			)
			result, err := scenario.Run(t.Context(), catalog.File{Name: "play", Data: []byte(text)}, memory(t))
			if err != nil || result.Failed() {
				t.Fatalf("%s\n%v %v", text, result, err)
			}
		}))
	}
}
