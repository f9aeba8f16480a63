package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

// HistoryConfig is part of Config.
type HistoryConfig struct {
	MySQL string `group:"MySQL" name:"mysql" placeholder:"DSN" help:"Keep history and profiles in this MySQL."`

	HistoryShard   []string `group:"History" sep:" " placeholder:"DSN" help:"A further MySQL that shares the history by player; repeat for several. The list can never change."`
	HistoryTopic   string   `group:"History" placeholder:"NAME" help:"With --kafka and --mysql, the topic that history travels through (default: named after the store), or off."`
	HistoryKeep    string   `group:"History" placeholder:"SPAN" help:"How long history is kept, such as 30d or forever (default 90d)."`
	AuditKeep      string   `group:"History" placeholder:"SPAN" help:"How long operators' actions are kept (default forever)."`
	HistoryRate    int      `group:"History" placeholder:"N" help:"Rows a second that this node writes at most (default 20000 to MySQL; no limit to the file)."`
	HistoryBatch   int      `group:"History" placeholder:"N" help:"Rows in one transaction (default 500 to MySQL, 5000 to the file)."`
	HistoryWorkers int      `group:"History" placeholder:"N" help:"Transactions that this node has under way at once (default 4)."`
	HistorySpoolMB int      `group:"History" name:"history-spool-mb" placeholder:"N" help:"MiB of disk for history while MySQL is down (default 1024)."`
	NoHistory      bool     `group:"History" help:"Record no transitions, grants or messages. Operators' actions are still recorded."`
}

func (c *Config) openHistory(
	ctx context.Context, h *host, s store.Store, roster *fleet.Roster,
) (*history.History, error) {
	opts, err := c.historyOptions()
	if err != nil {
		return nil, err
	}
	var posts bool
	opts.Store, posts = s.(history.Store)
	if !posts {
		return nil, fmt.Errorf("%T cannot hold history", s)
	}
	opts.Node, opts.Dir, opts.Metrics, opts.Log = h.id, c.dataDir(), h.metrics, h.log
	opts.Share = shareOf(roster, fleet.Players)
	if c.Redis != "" {
		opts.Peers = func(ctx context.Context) (map[string]string, error) { return peers(ctx, roster) }
	}
	if c.MySQL != "" && len(c.Kafka) > 0 && c.HistoryTopic != "off" {
		if opts.Kafka, err = c.KafkaConfig.Options(); err != nil { //nolint:staticcheck // it says whose options
			return nil, err
		}
	}
	flag, file := "--mysql", filepath.Join(opts.Dir, history.FileName)
	if c.MySQL == "" {
		flag = "--data"
		if c.Redis != "" {
			h.log.Info("history is kept in this node's own file; nodes on several machines need --mysql", "file", file)
		}
	} else if _, err := os.Stat(file); err == nil {
		h.log.Info("with --mysql, only exports and erases use this file; remove it when it is no longer needed", "file", file)
	}
	records, err := history.Open(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	h.background(records.Run)
	h.onClose(records.Close)
	return records, nil
}

// peers returns the names of the live nodes, by id.
func peers(ctx context.Context, roster *fleet.Roster) (map[string]string, error) {
	nodes, err := roster.Nodes(ctx)
	names := map[string]string{}
	for _, node := range nodes {
		names[node.ID] = node.Name
	}
	return names, err
}

func (c *Config) historyOptions() (opts history.Options, err error) {
	for _, limit := range []struct {
		flag       string
		value, max int
	}{
		{"history-rate", c.HistoryRate, 100_000_000}, {"history-batch", c.HistoryBatch, 10_000},
		{"history-workers", c.HistoryWorkers, 64}, {"history-spool-mb", c.HistorySpoolMB, 1 << 20},
	} {
		if limit.value < 0 || limit.value > limit.max {
			return opts, fmt.Errorf("--%s must be from 1 to %d", limit.flag, limit.max)
		}
	}
	opts = history.Options{
		Topic: c.HistoryTopic, Rate: c.HistoryRate, Batch: c.HistoryBatch, Workers: c.HistoryWorkers,
		SpoolBytes: int64(c.HistorySpoolMB) << 20, AuditOnly: c.NoHistory,
	}
	switch {
	case c.MySQL != "":
		opts.DSNs = append([]string{c.MySQL}, c.HistoryShard...)
	case len(c.HistoryShard) > 0:
		return opts, errors.New("--history-shard needs --mysql, which is the first shard")
	}
	if c.HistoryTopic != "" && c.HistoryTopic != "off" && (c.MySQL == "" || len(c.Kafka) == 0) {
		return opts, errors.New("--history-topic needs --kafka and --mysql")
	}
	if opts.Keep, err = retention("--history-keep", c.HistoryKeep); err == nil {
		opts.KeepAudit, err = retention("--audit-keep", c.AuditKeep)
	}
	return opts, err
}

var daysOrHours = regexp.MustCompile(`^\d+[dh]$`)

// retention takes only days and hours: read as minutes, a "6m" that meant months would delete nearly everything.
func retention(flag, text string) (time.Duration, error) {
	switch text {
	case "":
		return 0, nil
	case "forever":
		return history.Forever, nil
	}
	keep, err := span.Parse(text)
	if err == nil && keep > 0 && daysOrHours.MatchString(text) {
		return keep, nil
	}
	return 0, fmt.Errorf("%s must be days or hours, such as 90d or 12h, or forever", flag)
}
