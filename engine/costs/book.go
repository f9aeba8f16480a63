package costs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/def"
)

const (
	// shownQuests bounds the quests in one scrape: those that have cost most.
	shownQuests = 50
	// maxClasses bounds the classes that get series of their own.
	maxClasses = 32
	otherClass = "(other)"
)

const (
	costSeconds = iota
	costRuns
	costWrites
	costBytes
	costKinds
)

type cost [costKinds]float64

func (c *cost) add(more *cost) {
	for kind := range c {
		c[kind] += more[kind]
	}
}

type charge struct {
	quest *def.Quest
	cost  cost
}

var questCosts, classCosts = describeCosts("quest", "quest", "class"), describeCosts("class", "class")

func describeCosts(by string, labels ...string) [costKinds]*prometheus.Desc {
	describe := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc("questd_"+by+"_"+name, help+", by "+by+"; from a sample.", labels, nil)
	}
	return [...]*prometheus.Desc{
		costSeconds: describe("compute_seconds_total", "Time in the state machines"),
		costRuns:    describe("runs_total", "Records that the state machines had at hand"),
		costWrites:  describe("writes_total", "Records written"),
		costBytes:   describe("written_bytes_total", "Bytes of records written"),
	}
}

// A Book sums the lanes' samples for every live quest, and shows a bounded number of series.
type Book struct {
	metrics *capture.Metrics

	mu      sync.Mutex
	catalog *def.Catalog
	quests  map[uint32]*cost
	classes map[string]*cost
}

// NewBook registers a book with the metrics.
func NewBook(m *capture.Metrics) *Book {
	b := &Book{metrics: m, quests: map[uint32]*cost{}, classes: map[string]*cost{}}
	m.Collect(b)
	return b
}

func (b *Book) add(catalog *def.Catalog, charges []charge) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.catalog == nil || catalog.Version > b.catalog.Version {
		b.catalog = catalog
		maps.DeleteFunc(b.quests, func(id uint32, _ *cost) bool { return catalog.Quest(id) == nil })
	}
	for i := range charges {
		c := &charges[i]
		class := c.quest.Class
		if b.classes[class] == nil && len(b.classes) >= maxClasses {
			class = otherClass
		}
		account(b.classes, class).add(&c.cost)
		if b.catalog.Quest(c.quest.ID) != nil {
			account(b.quests, c.quest.ID).add(&c.cost)
		}
	}
}

func account[K comparable](accounts map[K]*cost, key K) *cost {
	if accounts[key] == nil {
		accounts[key] = new(cost)
	}
	return accounts[key]
}

// Describe implements prometheus.Collector.
func (b *Book) Describe(out chan<- *prometheus.Desc) {
	for kind := range costKinds {
		out <- questCosts[kind]
		out <- classCosts[kind]
	}
}

// Collect implements prometheus.Collector. It sorts and sends outside the lock, which the lanes need.
func (b *Book) Collect(out chan<- prometheus.Metric) {
	b.mu.Lock()
	quests, classes := make([]charge, 0, len(b.quests)), make(map[string]cost, len(b.classes))
	for id, c := range b.quests {
		quests = append(quests, charge{b.catalog.Quest(id), *c})
	}
	for class, c := range b.classes {
		classes[class] = *c
	}
	b.mu.Unlock()

	send := func(descs [costKinds]*prometheus.Desc, c cost, labels ...string) {
		for kind, desc := range descs {
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, c[kind], labels...)
		}
	}
	slices.SortFunc(quests, func(a, b charge) int { return cmp.Compare(b.cost[costSeconds], a.cost[costSeconds]) })
	for _, c := range quests[:min(len(quests), shownQuests)] {
		send(questCosts, c.cost, strconv.FormatUint(uint64(c.quest.ID), 10), strings.ToValidUTF8(c.quest.Class, "?"))
	}
	for class, c := range classes {
		send(classCosts, c, strings.ToValidUTF8(class, "?"))
	}
}
