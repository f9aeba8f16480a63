// Gameserver shows a game's side of questd over TCP: report battles, draw the lobby, claim, and pay once.
//
//	questd serve --catalog docs/examples/quests.yaml
//	go run ./docs/examples/gameserver
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/questd/questd/client"
)

// wallet stands for the game's database, which must store a grant's id in the transaction that adds its item.
type wallet struct {
	paid  map[string]bool
	items map[string]int64
}

func (w *wallet) pay(grant client.Grant) {
	if !w.paid[grant.ID] {
		w.paid[grant.ID] = true
		w.items[grant.Item] += grant.Amount
	}
}

func main() {
	addr := flag.String("tcp", "127.0.0.1:7481", "questd's TCP address")
	player := flag.String("player", "ann", "who plays")
	flag.Parse()
	if err := play(context.Background(), *addr, *player); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context, addr, player string) error {
	quests, err := client.Dial(ctx, addr, client.Options{})
	if err != nil {
		return err
	}
	defer quests.Close()

	for match, result := range []string{"win", "loss", "win", "win"} {
		// The match's own id makes a second report of it harmless.
		battle := client.Event{
			ID: fmt.Sprint("match-", match), Player: player, Attr: "battle",
			Tags: []client.Tag{client.Text("result", result)},
		}
		if _, err := quests.Push(ctx, battle); err != nil {
			return err
		}
	}

	lobby, err := quests.Quests(ctx, player)
	if err != nil {
		return err
	}
	for _, quest := range lobby.Quests {
		for _, task := range quest.Tasks {
			fmt.Printf("%s: %d/%d, %s\n", task.Name, task.Progress, task.Target, task.State)
			if task.State != "claimable" {
				continue
			}
			if _, err := quests.Claim(ctx, player, quest.ID, task.ID); err != nil {
				return err
			}
		}
	}

	// The pending grants include what timers paid while the player was away.
	grants, err := quests.Grants(ctx, player)
	if err != nil {
		return err
	}
	purse := wallet{paid: map[string]bool{}, items: map[string]int64{}}
	for _, grant := range grants {
		purse.pay(grant)
		if err := quests.AckGrants(ctx, player, grant.ID); err != nil {
			return err
		}
	}
	fmt.Printf("%s got %d gold\n", player, purse.items["gold"])
	return nil
}
