package costs

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/def"
)

func TestSamplesAreFewAndStandForAll(t *testing.T) {
	run := func(cases int, gap time.Duration) (samples int, even, all float64) {
		var s sampler
		for i := range cases {
			if !s.skips() {
				weight := s.take(time.Duration(i+1) * gap)
				samples, all, even = samples+1, all+weight, even+weight*float64(i%2)
			}
		}
		return samples, even, all
	}
	if samples, _, all := run(100, time.Second); samples != 100 || all != 100 {
		t.Errorf("of 100 slow cases, %d samples stand for %v", samples, all)
	}
	const cases = 2_000_000
	samples, even, all := run(cases, 10*time.Microsecond)
	if samples > cases/200 || cases-all > maxStride || all > cases || math.Abs(even/all-0.5) > 0.06 {
		t.Errorf("%d samples stand for %v cases, %v of them every second one", samples, all, even)
	}
}

func TestCostSeriesAreBoundedAndShowTheDearest(t *testing.T) {
	game := func(version int64, quests int) *def.Catalog {
		text := "attributes: {a: {}}\nquests:\n"
		for id := 1; id <= quests; id++ {
			n := strconv.Itoa(id)
			text += "- {id: " + n + ", class: c" + n + ", tasks: [{id: 1, complete: {when: {count: a, at_least: 9}}}]}\n"
		}
		parsed, err := catalog.Parse([]catalog.File{{Name: "c.yaml", Data: []byte(text)}})
		if err != nil {
			t.Fatal(err)
		}
		parsed.Catalog.Version = version
		return parsed.Catalog
	}
	m := capture.New()
	book := NewBook(m)
	shown := func(name string) (series int, sum float64) {
		families, err := m.Gatherer().Gather()
		if err != nil {
			t.Fatal(err)
		}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				if family.GetName() == name {
					series, sum = series+1, sum+metric.GetCounter().GetValue()
				}
			}
		}
		return series, sum
	}
	large := game(1, 200)
	for _, q := range large.Quests {
		book.add(large, []charge{{q, cost{costSeconds: float64(q.ID)}}})
	}
	if series, sum := shown("questd_quest_compute_seconds_total"); series != 50 || sum != (151+200)*25 {
		t.Errorf("%d quests with %v s, want the dearest 50", series, sum)
	}
	if series, sum := shown("questd_class_compute_seconds_total"); series != 33 || sum != 201*100 {
		t.Errorf("%d classes with %v s, want 33 with all", series, sum)
	}
	book.add(game(2, 3), nil)
	book.add(large, []charge{{large.Quests[199], cost{costSeconds: 1}}}) // from a lane that is behind
	if series, sum := shown("questd_quest_compute_seconds_total"); series != 3 || sum != 6 {
		t.Errorf("after a publish, %d quests with %v s", series, sum)
	}
}
