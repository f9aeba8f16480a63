package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/clock"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/tools/doctor"
)

// Examine checks what Start would meet. It binds no port, calls no webhook, and writes nowhere.
func Examine(ctx context.Context, config Config) (*doctor.Report, error) {
	blank, err := filestore.Open(ctx, filestore.Options{Volatile: true})
	if err != nil {
		return nil, err
	}
	defer blank.Close()
	e := examination{Config: config, report: new(doctor.Report), blank: blank}
	e.rehearse(ctx)
	e.examineStore(ctx)
	if e.store != nil {
		defer e.store.Close()
		e.examineBacklog(ctx)
	}
	e.examineCatalog(ctx)
	hot, _ := e.store.(*redisstore.Store)
	e.report.Mongo(ctx, e.Mongo, hot, e.reached && e.Redis != "")
	if e.MySQL != "" {
		e.report.MySQL(ctx, cmp.Or(e.store, e.blank).Info(), append([]string{e.MySQL}, e.HistoryShard...), e.ProfileReplica)
	}
	e.examineKafka(ctx)
	return e.report, nil
}

type examination struct {
	Config
	report  *doctor.Report
	blank   store.Store // in memory
	store   store.Store // nil if there is none yet, or it was not reached
	reached bool
}

// rehearse takes the steps of a start that reach no other machine, on a store in memory,
// so that the flags are checked by the code that will use them.
func (e *examination) rehearse(ctx context.Context) {
	about := e.report.About("config")
	before := len(e.report.Findings)
	n := &Node{host: host{id: "doctor", log: about.Logger(), metrics: capture.New()}, config: e.Config, store: e.blank}
	about.Failed(e.Validate())
	for flag, addr := range map[string]string{"--http": e.HTTP, "--tcp": e.TCP} {
		if err := checkAddr(cmp.Or(addr, anyLoopbackPort)); err != nil {
			about.Failed(fmt.Errorf("%s: %w", flag, err))
		}
	}
	_, err := access.Open(e.AccessConfig.Flags, n.log, n.metrics, e.HTTP, e.TCP)
	about.Failed(err)
	_, err = e.historyOptions()
	about.Failed(err)
	n.config.Mongo, n.config.MySQL, n.config.ProfileReplica = "", "", ""
	_, err = n.assemble(ctx, false)
	about.Failed(err)
	n.consumer = nil // it never ran, so there is nothing to stop
	about.Failed(n.stop(ctx))

	if e.Redis == "" && e.Mongo != "" {
		about.Failed(errors.New("--mongo needs --redis"))
	}
	if e.MySQL == "" && e.ProfileReplica != "" {
		about.Failed(errors.New("--profile-replica needs --mysql"))
	}
	if e.MySQL == "" && e.Redis != "" {
		about.Add(doctor.Warn, "each node keeps history in a file of its own, and shows only that",
			"for nodes on several machines, give --mysql")
	}
	about.Failed(e.checkSigned())
	if e.DrainTimeout > 0 && e.DrainTimeout < 5*time.Second {
		about.Add(doctor.Risk, fmt.Sprintf("--drain-timeout is %v: "+
			"a stop may drop events that were acknowledged as received", e.DrainTimeout), "leave it at 30s")
	}
	if e.NoProbes {
		about.Add(doctor.Warn, "--no-probes leaves most alerts blind", "use it only to measure")
	}
	if len(e.report.Findings) == before {
		about.OK("the flags and their files are valid")
	}
}

func checkAddr(addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	return err
}

func (e *examination) examineStore(ctx context.Context) {
	dir := e.dataDir()
	if e.Redis == "" {
		e.report.Folder(dir, "all players")
		s, reached := e.report.Embedded(ctx, dir, e.Partitions)
		e.reached = reached
		if s != nil {
			e.store = s
		}
		return
	}
	if e.MySQL == "" {
		e.report.Folder(dir, "the history")
	} else {
		e.report.Folder(dir, "the history while MySQL is down")
	}
	found := e.report.Redis(ctx, e.redisOptions())
	if found == nil {
		return
	}
	e.reached = true
	e.examineKnown(found)
	if found.Store.Info().ID != "" {
		e.store = found.Store
	} else if _, err := os.Stat(filestore.Path(dir)); err == nil {
		e.report.About("embedded store").Add(doctor.Warn,
			dir+" holds a store, but with --redis every player starts anew", "export it, and import it into Redis")
	}
}

func (e *examination) examineBacklog(ctx context.Context) {
	about, info := e.report.About("store"), e.store.Info()
	gameClock, err := clock.Open(ctx, e.store, info)
	if about.Failed(cmp.Or(info.CheckClock(e.TestClock), err)) {
		return
	}
	if gameClock.IsTest() {
		about.Add(doctor.Warn, "this is a test store, whose clock operators can move", "keep real players in another")
	}
	now := gameClock.Now()
	backlog, err := e.store.Backlog(ctx, now.UnixMilli())
	if about.Failed(err) {
		return
	}
	about.OK("format %d; partitions: %d, players: %d, owed grants: %d",
		info.Format, info.Partitions, backlog.Players, backlog.PlayersOwed)
	if info.Format < store.Format {
		about.OK("serve will raise the format to %d: stop every older node and back up first", store.Format)
	}
	if late := now.Sub(time.UnixMilli(backlog.OldestTimerMs)); backlog.OldestTimerMs != 0 && late > 5*time.Minute {
		about.Add(doctor.Warn, fmt.Sprintf("%d timers are due, the oldest for %v",
			backlog.TimersDue, late.Round(time.Second)), "start a node, or raise --timer-rate")
	}
	if waiting := backlog.Outbox[store.MessageOutbox] + backlog.PlayersMailed; waiting > 0 && e.MessageURL == "" {
		about.Add(doctor.Warn, "messages wait, and this node would not send them", "give --message-url to some node")
	}
}

// examineCatalog makes a dry run of the publish at start, against the stored versions if they can be read.
func (e *examination) examineCatalog(ctx context.Context) {
	about, services := e.report.About("catalog"), e.dataServices()
	catalogs, err := registry.Open(ctx, registry.Options{
		Docs: cmp.Or(e.store, e.blank), Sources: slices.Sorted(maps.Keys(services)), Log: slog.New(slog.DiscardHandler),
	})
	if about.Failed(err) {
		return
	}
	live := catalogs.Live().Catalog()
	if e.Catalog != "" {
		files, err := catalog.Read(e.Catalog)
		if about.Failed(err) {
			return
		}
		start, err := e.describeStart(ctx, e.store)
		if about.Failed(err) {
			return
		}
		result, err := catalogs.Publish(ctx, registry.Publish{Files: files, Start: start, DryRun: true})
		if errors.Is(err, registry.ErrWouldUndo) {
			err = e.catalogRefusal(err)
		}
		if about.Failed(err) {
			return
		}
		for _, warning := range result.Warnings {
			about.Add(doctor.Warn, warning.String(), "")
		}
		if result.Changed {
			about.OK("%s is valid, and serve will publish it", e.Catalog)
			return
		}
	}
	for _, attr := range live.Attrs {
		if _, named := services[attr.Source]; attr.Source != "" && !named {
			about.Add(doctor.Fail, fmt.Sprintf("the live catalog reads %s from the data service %q, "+
				"which the config lacks", attr.Name, attr.Source), "give --source")
		}
	}
	if live.Version > 0 {
		about.OK("version %d stays live", live.Version)
	} else if e.reached {
		about.Add(doctor.Warn, "there is none, so every event is ignored", "give --catalog, or run questd publish")
	}
}

func (e *examination) examineKafka(ctx context.Context) {
	if len(e.Kafka) == 0 {
		return
	}
	var topics []doctor.Topic
	if len(e.Ingest.KafkaTopic) > 0 {
		group, deadLetters := e.Ingest.Names()
		for _, name := range e.Ingest.KafkaTopic {
			topics = append(topics, doctor.Topic{Name: name, Group: group, Events: true})
		}
		topics = append(topics, doctor.Topic{Name: deadLetters, Made: true})
	}
	// The history's topic is named after the store, unless a flag names it.
	if e.MySQL != "" && e.HistoryTopic != "off" && (e.store != nil || e.HistoryTopic != "") {
		name := history.TopicName(e.HistoryTopic, cmp.Or(e.store, e.blank).Info().ID)
		topics = append(topics, doctor.Topic{Name: name, Group: name, Made: true})
	}
	e.report.Kafka(ctx, &e.KafkaConfig.Flags, cmp.Or(e.store, e.blank), topics)
}
