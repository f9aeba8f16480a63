package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
)

// secondPeriods go on where each recipe's own steps end: through its next period, or its next round if it has none.
var secondPeriods = map[string]string{
	"A pass bought each season": `
  - {player: p2, event: {attr: xp, delta: 100}}
  - {player: p2, event: {attr: purchase, tags: {sku: pass}}}
  - at: 2027-05-01T00:02:00Z
  - granted: {gold: 300, crate: 2, skin: 1, mount: 1}
  - {player: p2, granted: {gold: 100, skin: 1}}`,
	"A rotating weekend": `
  - {event: {attr: race, tags: {track: coast}}, times: 2}
  - at: 2027-04-02T17:59:00+02:00
  - expect: {1: locked, 2: hidden}
  - wait: 1m
  - {event: {attr: race, tags: {track: coast}}, times: 2}
  - wait: 3d2m
  - granted: {cup: 2}`,
	"A story with level gates and a choice of faction": `
  - event: {attr: errand, tags: {for: blue}}
  - event: {attr: level, value: 20}
  - claim_all: {}
  - granted: {red_badge: 1, banner: 1}
  - {player: p2, event: {attr: level, value: 20}}
  - {player: p2, event: {attr: errand}}
  - {player: p2, event: {attr: errand, tags: {for: red}}}
  - {player: p2, event: {attr: errand, tags: {for: blue}}}
  - {player: p2, claim: 3/1}
  - {player: p2, claim_all: {}}
  - {player: p2, granted: {blue_badge: 1}}
  - {player: p2, expect: {4: hidden}}`,
	"Achievements from a spreadsheet": `
  - wait: 400d
  - {event: {attr: kill, tags: {enemy: wolf, damage: 2000}}, times: 98}
  - claim_all: {}
  - granted: {gem: 85, title: 1, wolf_cloak: 1}`,
	"A comeback": `
  - wait: 13d
  - event: {attr: login}
  - expect: {1/1: done}
  - wait: 14d
  - event: {attr: login}
  - wait: 1d
  - event: {attr: login}
  - wait: 2d
  - granted: {gem: 400}`,
	"Held dailies": `
  - wait: 1d
  - {event: *match, times: 4}
  - wait: 1d
  - granted: {token: 4}`,
	"Recharge tiers with refunds": `
  - at: 2027-03-25T10:00:00Z
  - event: {id: order-2, attr: pay, delta: 2500}
  - at: 2027-04-01T10:00:00Z
  - granted: {gem: 100}
  - event: {id: refund-2, attr: pay, delta: -2500}
  - event: {id: order-3, attr: pay, delta: 5000}
  - expect: {1/1: claimable, 1/2: active 2500/5000}
  - at: 2027-05-01T00:02:00Z
  - granted: {gem: 200}`,
	"Dailies with an activity chest": `
  - event: {attr: login}
  - at: 2027-03-03T05:02:00+08:00
  - granted: {gold: 70, chest: 1}
  - event: {attr: login}
  - {event: {attr: battle, tags: {result: win}}, times: 3}
  - at: 2027-03-04T05:02:00+08:00
  - granted: {gold: 130, chest: 2}`,
	"Login streak": `
  - event: {attr: login}
  - wait: 1d
  - event: {attr: login}
  - wait: 1d
  - event: {attr: login}
  - expect: {1/1: done, 1/2: active 3/7}
  - granted: {gem: 10}`,
	"New-player week": `
  - event: {attr: signup}
  - event: {attr: battle}
  - event: {attr: level, value: 20}
  - wait: 10d
  - claim_all: {}
  - granted: {gold: 100, gem: 20}`,
	"Guild boss": `
  - at: 2027-03-08T10:00:00Z
  - {player: ana, expect: {1/1: active 0/50000}}
  - {player: bo, event: {attr: damage, delta: 50000}}
  - at: 2027-03-15T00:05:00Z
  - {player: ana, granted: {trophy: 1}}
  - {player: bo, granted: {trophy: 2}}`,
	"Piggy bank": `
  - {open: piggy, error: condition_unmet}
  - {event: {attr: battle}, times: 4}
  - open: piggy
  - granted: {gem: 160}`,
	"Timed challenge": `
  - accept: 1/1
  - wait: 32m
  - accept: 1/1
  - wait: 32m
  - {accept: 1/1, error: wrong_state}
  - wait: 1d
  - accept: 1/1
  - {event: {attr: battle, tags: {result: win}}, times: 3}
  - claim: 1/1
  - {accept: 1/1, error: wrong_state}
  - granted: {medal: 1}
  - messages: {out-of-time: 3}`,
	"A goal from another service": `
  - claim: 1/1
  - source: {rank: 300}
  - expect: {1/1: done}
  - source: {rank: 5}
  - {claim: 1/1, error: wrong_state}
  - granted: {banner: 1}`,
}

func TestEveryRecipeHoldsInItsSecondPeriod(t *testing.T) {
	page, err := os.ReadFile("../../../docs/design/cookbook.md")
	if err != nil {
		t.Fatal(err)
	}
	recipes := strings.Split(string(page), "\n## ")[1:]
	if len(recipes) != len(secondPeriods) {
		t.Errorf("there are %d recipes and %d second periods", len(recipes), len(secondPeriods))
	}
	for _, recipe := range recipes {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			first := fence.FindStringSubmatch(recipe)
			if first == nil || secondPeriods[title] == "" {
				t.Fatal("it needs a scenario, and an entry in secondPeriods")
			}
			file := catalog.File{Name: besideItsTables(t, title, recipe), Data: []byte(first[1] + secondPeriods[title])}
			result, err := Run(t.Context(), file, volatile(t))
			mustPass(t, result, err)
		})
	}
}
