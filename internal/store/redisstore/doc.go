// Package redisstore keeps a store in Redis 7 or later. docs/operate/storage.md says how to run one.
//
// # Identity and format
//
// A new store records a random id, a secret that fixes random draws and deals, its number of partitions, and its
// format. Only the format changes later, in one write as a server starts; each player is converted by their next
// write. A player's partition follows from the id alone.
//
// # Keys
//
// Every key begins with a prefix, by default qd. N is a partition. Its braces are a hash tag, which keeps each script
// in one slot.
//
//   - qd:{N}:p:PLAYER. Type: hash. Holds: the player's records, and the revision in r.
//   - qd:{N}:l:PLAYER. Type: string. Holds: the token of the lock's holder. Expires: 2 s.
//   - qd:{N}:i:PLAYER. Type: string; hash past 128 entries. Holds: 8-byte XXH3 digests of event ids, each with the
//     end of its window. Expires: after the last window's end: by a 24th of that window, or 5 minutes if that is
//     more, and a minute.
//   - qd:{N}:k:PLAYER. Type: sorted set. Holds: digests of the Idempotency-Keys that have a kept answer, by expiry.
//     Expires: with the last answer.
//   - the event ids of @keys-000 to @keys-fff. Type: as a player's. Holds: two digests for each Idempotency-Key of a
//     batch of events. Expires: after a day.
//   - qd:{N}:a:DIGEST:PLAYER. Type: string. Holds: the answer to an Idempotency-Key. Expires: a minute after its
//     window.
//   - qd:{N}:g:PLAYER. Type: hash. Holds: pending grants: id → SEQ JSON.
//   - qd:{N}:activity. Type: sorted set. Holds: all players, by last activity.
//   - qd:{N}:timers. Type: sorted set. Holds: players, by when their timer is due.
//   - qd:{N}:owed. Type: sorted set. Holds: players with pending grants, by next delivery.
//   - qd:{N}:tries. Type: hash. Holds: player → FAILURES REASON of deliveries.
//   - qd:{N}:m:PLAYER, qd:{N}:mailed, qd:{N}:mailtries. Type: as g, owed and tries. Holds: waiting messages, moved
//     here from their outbox.
//   - qd:{N}:outbox:NAME. Type: stream. Holds: history, teams or messages; an entry a commit, with id 0-SEQ and lines
//     in l.
//   - qd:{N}:c:TOKEN. Type: string. Holds: a commit's receipt. Expires: with the node's next commit there; 1 h if its
//     reply was lost.
//   - qd:{N}:r:NONCE, qd:{shared}:r:NONCE. Type: string. Holds: a reply, in case its request is resent. Expires: 5 s.
//   - qd:{sum:NAME}. Type: hash. Holds: a team's total, and the last entry counted from each partition. Expires: a
//     set time after its last contribution, or never.
//   - qd:{shared}:info. Type: string. Holds: id, format, partitions, secret and, after format 1, when it ended and
//     which attributes had its default dedupe; as JSON.
//   - qd:{shared}:docs. Type: hash. Holds: catalogs, lists and other documents: d:NAME data, r:NAME revision.
//   - qd:{shared}:nodes. Type: hash. Holds: the nodes' heartbeats. Expires: each after 3 s.
//   - qd:{shared}:w:NODE; in a Cluster also qd:{N}:w:NODE. Type: string. Holds: a count of one node's writes, by
//     which it sees a loss. Expires: when the node stops, or 30 days after its crash.
//   - qd:{shared}:setbacks. Type: hash. Holds: why the store went back, and what was accepted.
//   - qd:{shared}:replicated. Type: hash. Holds: the masters that have had replicas.
//   - qd:{N}:mark, and the like in other slots. Type: string. Holds: nothing; gives WAIT or WAITAOF a write to cover.
//     Expires: 1 s.
//   - qd:{shared}:lease:NAME. Type: string. Holds: the node that runs a background job. Expires: unless renewed.
//
// A batch with a new player reads once more, to learn whether that id was ever erased. Otherwise a batch of players
// takes three round trips: plain reads, then one script a partition to lock, and one to commit
// (internal/store/redisstore/lua/commit.lua). While over three quarters of events change their player, the lock is
// taken in the first, which leaves two. A commit checks everything before a player's first write. A key of the wrong
// type among one player's keys fails that player alone.
//
// A store's Kafka positions are the documents kafka/TOPIC/PARTITION. A player has one field k:… for each Kafka
// partition whose records have changed them, so that a record counts once.
//
// # Event ids
//
// A store keeps a 64-bit digest of the id. For a player with 10,000 live ids, one new event in 10^15 is taken for a
// duplicate.
//
// In Redis an id is an entry of 12 bytes. Up to 128 are one string. More are a hash of pages of about 48, of which an
// event reads and writes one. Expired ids leave when their string or page is next rewritten, or with the key.
//
// # Seeing a loss
//
// Each master's settings are judged at the start and four times a second. A node also looks for these signs of lost
// data:
//
//   - No store, or another, in Redis: It reads the store's id four times a second.
//   - That a write which it answered is missing: It raises a counter behind its writes, and reads it with each batch
//     of players and on each new connection. Neither adds a round trip.
//   - At its start, another store than its --data folder knew at that address: The file redis-*.json in the folder.
//   - MongoDB behind Redis: See package coldsink.
//
// It records what it finds in Redis, which stops every node. On Sentinel and Cluster the others stop after 3 s, since
// for a moment a former master can look the same. Accepting the loss moves the outboxes' numbers past those that
// history and team sums have seen.
package redisstore
