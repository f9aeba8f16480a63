package storetest

import (
	"testing"

	"github.com/questd/questd/internal/store"
)

func TestAReadMayTakeTheLock(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.write(store.Committed, &store.Write{Player: "p", Rev: 1, Fields: fields("q=1"), ActiveMs: startMs})
		equal(t, "held without a token", d.load(store.Read{Player: "p"}).Held, false)

		d.lock("rival", "p")
		read := d.load(store.Read{Player: "p", Names: []string{"q"}, Token: "mine"})
		equal(t, "held against a rival", read.Held, false)
		equal(t, "fields read without the lock", read.Fields, fields("q=1"))
		equal(t, "the rival's commit", d.commit("rival", &store.Write{Player: "p", OldRev: 1, Rev: 2}), []store.Result{store.Committed})

		// A store may decline, but Held must be the truth, also for a resend and for a new player.
		for player, rev := range map[string]int64{"p": 2, "new": 0} {
			token := "for " + player
			read := d.load(store.Read{Player: player, All: true, Token: token})
			equal(t, "the revision", read.Rev, rev)
			equal(t, "held on a resend", d.load(store.Read{Player: player, Token: token}).Held, read.Held)
			equal(t, "a rival gets the lock", d.lock("late", player).Held, !read.Held)
			want := store.Fenced
			if read.Held {
				want = store.Committed
			}
			equal(t, "the commit", d.commit(token, &store.Write{Player: player, OldRev: rev, Rev: 3, ActiveMs: startMs}), []store.Result{want})
			equal(t, "the lock is free after it", d.lock("late", player).Held, true)
		}
	})
}
