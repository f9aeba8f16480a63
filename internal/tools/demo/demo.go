// Package demo holds what `questd demo` adds to a server: the sample catalog, players, a game and a few requests.
package demo

import (
	"fmt"
	"io/fs"

	"github.com/questd/questd/configs"
	"github.com/questd/questd/internal/catalog"
)

// Catalog returns the sample game.
func Catalog() ([]catalog.File, error) {
	names, err := fs.Glob(configs.FS, "catalog/*.*")
	if err != nil {
		return nil, err
	}
	files := make([]catalog.File, len(names))
	for i, name := range names {
		files[i].Name = name
		if files[i].Data, err = configs.FS.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Welcome is the text that gets a newcomer from a running demo to a paid reward.
func Welcome(httpAddr string) string {
	const win = `{"player":"alice","attr":"battle","tags":{"result":"win"}}`
	return fmt.Sprintf(`
questd is running the sample game, with %[3]d simulated players (bot-1 and so on).

Play it:          http://%[1]s%[5]s
Open the console: http://%[1]s/
  One player, %[4]s, keeps winning and is never paid for it. A trace shows why.

Send events: alice wins three battles.
  curl -s http://%[1]s/v1/events -d '[%[2]s,%[2]s,%[2]s]'

Show her progress.
  curl -s http://%[1]s/v1/players/alice/quests/1001

Claim her reward.
  curl -s -X POST http://%[1]s/v1/players/alice/quests/1001/tasks/1/claim

All of her quests are at /v1/players/alice/quests, a bot's live progress is at /v1/players/bot-1/stream,
and /openapi.json lists every route. Ctrl-C stops the demo.
`, httpAddr, win, botCount, stuckPlayer, pagePath)
}
