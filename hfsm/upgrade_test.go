package hfsm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/event"
)

func TestALateEventPaysNothingThatFormat1MayHavePaid(t *testing.T) {
	const today = 21127 // the day of startMs
	const once = "{id: %d, complete: {when: {count: a, at_least: 1}}, claim: {do: [{grant: gold}]}%s}"
	const ended = "window: {until: 2027-11-05, claim_until: 2027-11-09}"
	loops, second := fmt.Sprintf(once, 1, ", loop: {when: auto}"), fmt.Sprintf(once, 2, "")
	for name, c := range map[string]struct {
		quest, record string // $key stands for the key of the first task's counter
		grants        int
	}{
		"a day that it reset":           {"reset: day, tasks: [" + loops + "]", fmt.Sprintf(`{"p":%d}`, today), 0},
		"a day that it had not reached": {"reset: day, tasks: [" + loops + "]", fmt.Sprintf(`{"p":%d}`, today-2), 1},
		"a day that it may have counted": {
			"tasks: [{id: 1, complete: {when: {days: a, at_least: 3}}, claim: {do: [{grant: gold}]}}]",
			fmt.Sprintf(`{"t":[{"i":1,"c":{"$key":[2,%d,0]}}]}`, today), 0,
		},
		"a daily limit that it may have filled": {
			"tasks: [{id: 1, complete: {when: {count: a, max_per_day: 1, at_least: 3}}, claim: {do: [{grant: gold}]}}]",
			fmt.Sprintf(`{"t":[{"i":1,"c":{"$key":[2,%d,1]}}]}`, today), 0,
		},
		"a run after a claim of unknown time": {ended + ", tasks: [" + loops + "]", `{"x":1,"t":[{"i":1,"s":4,"f":1}]}`, 0},
		"a task after a claim of unknown time": {
			"model: sequence, " + ended + ", tasks: [" + loops + ", " + second + "]", `{"x":1,"t":[{"i":1,"s":4,"f":1}]}`, 0,
		},
		"a task that its window expired": {ended + ", tasks: [" + loops + "]", `{"x":1,"t":[{"i":1,"s":6,"x":2}]}`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "attributes: {a: {}}\nquests: [{id: 1, "+c.quest+"}]", true)
			key := w.catalogs[0].Quests[0].Tasks[0].Rules[1].Counters[0].Key
			w.fields["h"] = fmt.Appendf(nil, `{"c":1,"t":%d}`, startMs)
			w.fields["1"] = []byte(strings.Replace(c.record, "$key", key, 1))

			w.input(&event.Event{Player: "p", Attr: "a", TimeMs: startMs - 11*time.Hour.Milliseconds()}, nil)
			w.input(nil, claimAll)
			if len(w.grants) != c.grants {
				t.Errorf("want %d grants, got %+v", c.grants, w.grants)
			}
			if w.load(nil); w.player.Format != 2 {
				t.Errorf("the header is %s", w.fields["h"])
			}
		})
	}
}
