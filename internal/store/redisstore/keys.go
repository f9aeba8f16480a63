package redisstore

import (
	"encoding/hex"
	"strconv"

	"github.com/questd/questd/internal/store"
)

// revisionField is the store's own field in a player's hash.
const revisionField = "r"

// keys builds every key name. Redis Cluster hashes a key's first pair of braces, and
// all that users choose comes after it, so braces in a player's id are harmless.
type keys struct {
	prefix     string
	partitions []partitionKeys
	pairing    pairing // whether there are bitmaps among the keys
}

type partitionKeys struct {
	base              string
	activity          string
	timers            string
	owed              string
	tries             string
	mailed, mailTries string // as owed and tries, for messages
	bitmap            string
	erased            string
	outboxes          [store.OutboxCount]string
	// A player's id completes these. Batches join the two in their own buffer.
	playerStem, lockStem, idsStem, notesStem string

	pseudonym func(player string) string
}

func (k *keys) setPartitions(info store.Info) {
	k.partitions = make([]partitionKeys, info.Partitions)
	for i := range k.partitions {
		base := k.prefix + ":{" + strconv.Itoa(i) + "}:"
		p := partitionKeys{
			base: base, activity: base + "activity", timers: base + "timers", owed: base + "owed", tries: base + "tries",
		}
		p.mailed, p.mailTries = base+"mailed", base+"mailtries"
		p.pseudonym = info.Pseudonym
		p.bitmap, p.erased = base+"sunk", base+"erased"
		p.playerStem, p.lockStem, p.idsStem, p.notesStem = base+"p:", base+"l:", base+"i:", base+"k:"
		for outbox := range store.OutboxCount {
			p.outboxes[outbox] = base + "outbox:" + outbox.String()
		}
		k.partitions[i] = p
	}
}

func (k *keys) in(partition int) *partitionKeys { return &k.partitions[partition] }

func (k *keys) of(player string) *partitionKeys {
	return k.in(store.PartitionOf(player, len(k.partitions)))
}

func (p *partitionKeys) player(player string) string { return p.playerStem + player }
func (p *partitionKeys) lock(player string) string   { return p.lockStem + player }
func (p *partitionKeys) ids(player string) string    { return p.idsStem + player }
func (p *partitionKeys) notes(player string) string  { return p.notesStem + player }
func (p *partitionKeys) grants(player string) string { return p.base + "g:" + player }
func (p *partitionKeys) mail(player string) string   { return p.base + "m:" + player }
func (p *partitionKeys) receipt(token string) string { return p.base + "c:" + token }
func (p *partitionKeys) reply(nonce string) string   { return p.base + "r:" + nonce }

// vacant and profile hold notes that outlast an erase, so their names do not spell the id.
func (p *partitionKeys) vacant(player string) string  { return p.base + "v:" + p.pseudonym(player) }
func (p *partitionKeys) profile(player string) string { return p.base + "f:" + p.pseudonym(player) }

func (p *partitionKeys) answer(player string, key store.Digest) string {
	return p.base + "a:" + hex.EncodeToString(key[:]) + ":" + player
}

func (k *keys) sum(name string) string       { return k.prefix + ":{sum:" + name + "}" }
func (k *keys) info() string                 { return k.prefix + ":{shared}:info" }
func (k *keys) archive() string              { return k.prefix + ":{shared}:archive" }
func (k *keys) docs() string                 { return k.prefix + ":{shared}:docs" }
func (k *keys) lease(name string) string     { return k.prefix + ":{shared}:lease:" + name }
func (k *keys) docReply(nonce string) string { return k.prefix + ":{shared}:r:" + nonce }

// The fields of the hash of documents.
const (
	docRevField   = "r:"
	docDataField  = "d:"
	docFloorField = "floor"
)

// sumField holds the total in a sum's hash. Its other fields are partitions.
const sumField = "total"

// linesField is the one field of an outbox entry.
const linesField = "l"

func (k *keys) nodes() string { return k.prefix + ":{shared}:nodes" }

// replicated is a hash of the masters that have had replicas: each one's replication id at that time, or released.
func (k *keys) replicated() string { return k.prefix + ":{shared}:replicated" }

// setbacks is a hash of "open:ID" and "accepted:ID" with their reasons, and the times of Standing.
func (k *keys) setbacks() string { return k.prefix + ":{shared}:setbacks" }

func (k *keys) profile(player string) string { return k.of(player).profile(player) }
