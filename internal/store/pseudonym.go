package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Key derives a key for one purpose from the store's secret. Stored data depends on it.
func (i Info) Key(purpose string) []byte {
	mac := hmac.New(sha256.New, i.Secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Pseudonym stands for a player's id in what outlasts an erase. It is keyed, since a plain digest of
// a short id can be undone by trying them all.
func (i Info) Pseudonym(player string) string {
	return hex.EncodeToString(i.Key("player/" + player)[:16])
}
