package node

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/front/access"
)

// DefaultData is where the embedded store lives unless Config.Data says otherwise.
const DefaultData = "./questd-data"

// Config is all that a node can be told. Its tags make the flags of `questd serve`.
// A zero number leaves the choice to the part that it tunes.
type Config struct {
	Catalog string `placeholder:"PATH" help:"Catalog file or folder, published at start if it differs from the last that a start published."`
	HTTP    string `name:"http" placeholder:"ADDR" default:"127.0.0.1:7480" help:"HTTP address (default ${default}); port 0 picks a free one."`
	TCP     string `name:"tcp" placeholder:"ADDR" default:"127.0.0.1:7481" help:"Address of the TCP protocol (default ${default})."`

	Data        string `group:"Store" placeholder:"DIR" help:"Folder of the embedded store (default ./questd-data)."`
	Redis       string `group:"Store" placeholder:"URL" help:"Keep players in this Redis, not in the embedded store."`
	RedisPrefix string `group:"Store" placeholder:"TEXT" help:"Prefix of all Redis keys, for games that share a server."`
	Partitions  int    `group:"Store" placeholder:"N" help:"Partitions of a new store (default 64); fixed once it exists."`
	TestClock   bool   `group:"Store" help:"Create and run a test store, whose time questd clock moves forward."`
	DurabilityConfig

	RewardURL    string            `group:"Downstream" name:"reward-url" placeholder:"URL" help:"Push grants here until a 2xx acknowledges them."`
	RewardSecret []string          `group:"Downstream" placeholder:"SECRET" sep:"none" help:"Sign what is pushed to the reward, progress and message URLs; repeat while you change it."`
	ProgressURL  string            `group:"Downstream" name:"progress-url" placeholder:"URL" help:"Push progress notices here."`
	MessageURL   string            `group:"Downstream" name:"message-url" placeholder:"URL" help:"Push what message actions send here."`
	NoticeSpan   time.Duration     `group:"Downstream" placeholder:"SPAN" help:"Merge one player's changes within this span into one notice."`
	Source       map[string]string `group:"Downstream" placeholder:"NAME=URL" help:"A data service; repeat for several."`

	AccessConfig
	ColdConfig
	HistoryConfig
	ProfilesConfig
	FleetConfig
	KafkaConfig
	ObserveConfig

	Lanes        int           `group:"Tuning" placeholder:"N" help:"Lanes that handle players in parallel."`
	QueueDepth   int           `group:"Tuning" placeholder:"N" help:"Inputs that a lane queues before it answers busy."`
	CacheMB      int           `name:"cache-mb" group:"Tuning" placeholder:"N" help:"MiB of recent players' records that are kept in memory."`
	TimerRate    int           `group:"Tuning" placeholder:"N" help:"Players a second that timers settle at most."`
	MaxPending   int           `group:"Tuning" placeholder:"N" help:"Pending grants that one player may have."`
	Reactors     int           `group:"Tuning" placeholder:"N" help:"Pollers of the TCP protocol."`
	MaxConns     int           `group:"Tuning" placeholder:"N" help:"TCP connections that may be open at once."`
	Credits      int           `group:"Tuning" placeholder:"N" help:"Unanswered inputs that one TCP connection may have."`
	DrainDelay   time.Duration `group:"Tuning" placeholder:"SPAN" help:"On SIGTERM, go on serving this long while not ready, for a load balancer to notice."`
	DrainTimeout time.Duration `group:"Tuning" placeholder:"SPAN" default:"30s" help:"On SIGTERM, the time allowed to finish queued work (default ${default})."`

	// Sources are the config file's data services. Source adds to them, or replaces a URL.
	Sources map[string]sources.Config `kong:"-"`
	// CatalogFiles is published as Catalog would be, if that is empty.
	CatalogFiles []catalog.File `kong:"-"`
	// Pages adds web pages beside the console.
	Pages func(*http.ServeMux) `kong:"-"`
	// Demo refuses a store that a demo did not begin, so that a stray setting cannot replace a real catalog.
	Demo    bool   `kong:"-"`
	Version string `kong:"-"`
}

// AccessConfig is part of Config.
type AccessConfig struct {
	access.Flags
}

// Validate refuses what no node could run with. kong calls it, and so does Start.
func (c *Config) Validate() error {
	for flag, value := range map[string]int64{
		"partitions": int64(c.Partitions), "notice-span": int64(c.NoticeSpan), "lanes": int64(c.Lanes),
		"queue-depth": int64(c.QueueDepth), "timer-rate": int64(c.TimerRate), "max-pending": int64(c.MaxPending),
		"reactors": int64(c.Reactors), "max-conns": int64(c.MaxConns), "credits": int64(c.Credits),
		"drain-delay": int64(c.DrainDelay), "drain-timeout": int64(c.DrainTimeout), "cache-mb": int64(c.CacheMB),
	} {
		if value < 0 {
			return fmt.Errorf("--%s cannot be negative", flag)
		}
	}
	for name := range c.Source {
		if strings.Contains(name, "://") { // the URL's own = was taken for the pair's, and errors repeat a name
			return errors.New("--source takes NAME=URL")
		}
	}
	if c.Redis == "" && (c.RedisWaitReplicas > 0 || c.RedisWaitAOF) {
		return errors.New("--redis-wait-replicas and --redis-wait-aof need --redis")
	}
	return c.Check(c.HTTP, c.TCP) // before any port is bound
}

func (c *Config) dataServices() map[string]sources.Config {
	services := make(map[string]sources.Config)
	maps.Copy(services, c.Sources)
	for name, url := range c.Source {
		service := services[name]
		service.URL = url
		services[name] = service
	}
	return services
}
