package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/admin/transfer"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/store/redisstore"
)

type storeCommand struct {
	Export   storeExportCommand   `cmd:"" help:"Write a whole store to a file. Stop its servers first."`
	Import   storeImportCommand   `cmd:"" help:"Fill a new store, of either kind, from such a file."`
	TakeOver storeTakeOverCommand `cmd:"" help:"Let a store have the MySQL and the Kafka group of one that it replaces."`
	Accept   storeAcceptCommand   `cmd:"" help:"Let the fleet serve a store that went back, as it is now."`
	Release  storeReleaseCommand  `cmd:"" help:"Let a Redis master that has lost its replicas go on with its disk."`
}

// storeFlags name a store as they do for serve.
type storeFlags struct {
	Data        string `placeholder:"DIR" help:"Folder of the embedded store (default ./questd-data)."`
	Redis       string `placeholder:"URL" help:"The store is in this Redis, not in the folder."`
	RedisPrefix string `placeholder:"TEXT" help:"Prefix of its Redis keys."`
}

// newStore is how to create a store that does not exist yet.
type newStore struct {
	Partitions int  `placeholder:"N" help:"Partitions of the new store (default: as many as the old one had)."`
	TestClock  bool `help:"Make it a test store, for serve --test-clock."`
}

func (f *storeFlags) open(ctx context.Context, fresh newStore, durability redisstore.Durability) (store.Movable, error) {
	if f.Redis == "" {
		return filestore.Open(ctx, filestore.Options{
			Dir: cmp.Or(f.Data, node.DefaultData), Partitions: fresh.Partitions, TestClock: fresh.TestClock,
		})
	}
	return redisstore.Open(ctx, redisstore.Options{
		URL: f.Redis, Prefix: f.RedisPrefix, Partitions: fresh.Partitions, TestClock: fresh.TestClock,
		Durability: durability, Log: slog.New(slog.DiscardHandler),
	})
}

type storeExportCommand struct {
	File string `arg:"" help:"The file to create, such as game.jsonl.gz. It holds the store's secret."`
	storeFlags
	Mongo string `placeholder:"URL" help:"The store's cold tier, if it has one."`
}

func (c *storeExportCommand) Run(ctx context.Context) (err error) {
	if _, err := os.Lstat(c.File); err == nil {
		return fmt.Errorf("%s exists already", c.File)
	}
	if _, err := os.Stat(cmp.Or(c.Data, node.DefaultData)); err != nil && c.Redis == "" {
		return fmt.Errorf("--data: %w", err)
	}
	opened, err := c.open(ctx, newStore{}, redisstore.Durability{AllowLoss: true}) // it only reads
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	if names, err := opened.ListDocs(ctx, "catalog/"); err != nil || len(names) == 0 {
		return cmp.Or(err, errors.New("this store has no catalog, so there is no game to export; check --data, "+
			"--redis and --redis-prefix"))
	}

	bar := newBar(-1, "exporting")
	source := transfer.Source{Store: opened, Progress: func(players int) { _ = bar.Set(players) }}
	if hot, ok := opened.(store.Sinkable); ok && c.Mongo != "" {
		archive, err := mongostore.Open(c.Mongo, hot.Info().Partitions, capture.New())
		if err != nil {
			return fmt.Errorf("--mongo: %w", err)
		}
		defer archive.Close()
		// A tier would pair a store that has no archive, and an export changes nothing.
		if paired, err := hot.PairedWith(ctx); err != nil {
			return err
		} else if paired != "" {
			source.Cold = coldsink.New(ctx, coldsink.Options{Store: hot, Archive: archive, Log: slog.New(slog.DiscardHandler)})
		}
	}

	// The name appears only on a whole file, which only its owner can read.
	file, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".*.part")
	if err != nil {
		return err
	}
	counts, err := transfer.Export(ctx, source, file)
	_ = bar.Finish()
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), c.File)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	sayf("Exported to %s. %s.", c.File, counts)
	return nil
}

type storeImportCommand struct {
	File string `arg:"" help:"What store export wrote."`
	storeFlags
	node.DurabilityConfig
	newStore
}

func (c *storeImportCommand) Run(ctx context.Context) (err error) {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	source, counts, err := transfer.Inspect(file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was imported", c.File, err)
	}
	if source.TestClock && !c.TestClock {
		return errors.New("the export is of a test store, whose players may be ahead of the real time; give --test-clock")
	}
	c.Partitions = cmp.Or(c.Partitions, source.Partitions)
	opened, err := c.open(ctx, c.newStore, c.Durability())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	if err := opened.Info().CheckClock(c.TestClock); err != nil {
		return err
	}
	bar := newBar(int64(max(counts.Players, 1)), "importing")
	counts, err = transfer.Import(ctx, file, opened, func(players int) { _ = bar.Set(players) })
	_ = bar.Finish()
	if err == nil {
		sayf("Imported %s. %s.", c.File, counts)
	}
	return err
}
