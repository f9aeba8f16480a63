// Package coldsink moves idle players from Redis to MongoDB, and brings them back when they are next needed.
// docs/operate/cold-tier.md says how to run it.
//
// To sink a player is to move them from Redis, the hot store, to MongoDB, the archive. To thaw is the way back.
// A bitmap in Redis marks those who were ever sunk, so that a new player costs no query of MongoDB.
//
// One node at a time runs the job. It stores its place after each page of up to 256 players, and any node goes on
// from there. Whatever the URL says, writes are journaled on a majority, and reads go to the primary and see only
// what a majority has.
//
// # How players move
//
// A sink takes no lock, so it delays nobody:
//
//  1. Read the player's hash and revision.
//  2. Write the document, unless MongoDB has a later revision. Raise its count of writes, and note that count in
//     Redis.
//  3. Read it back and compare every byte.
//  4. In one script: check that the revision is unchanged, set the player's bit, and delete the hash.
//
// It leaves a player who has a stream or subscription open on any node, is locked, is owed a grant, changed
// meanwhile, or is larger than 15 MiB. The next pass looks again.
//
// A thaw begins when a read finds no hash and a set bit. It locks the player, reads the document and restores the
// hash. The player's inputs wait in order, and others in the lane go on. The document and the bit stay. A clear bit
// means "never sunk", and costs no query. Either move may stop after any step with no harm.
//
// For a sunk player:
//
//   - Events, queries and claims: thaw the player, and restart the idle span.
//   - Timers: stay in Redis and fire on time. They thaw the player, who is still idle to the next pass.
//   - Event ids and kept answers: stay in Redis until their window ends, so a resend is still a duplicate.
//   - A publish that moves deadlines: thaws, settles and sinks them again, a page at a time, after all hot players.
//   - A dump of the player: reads the document, with no thaw.
//   - An erase: holds at once. The document becomes a tombstone that does not name the player, and expires after a
//     day. If MongoDB is down, a note in Redis keeps the old document void until a node can do that.
//
// A node runs 4 thaws at a time, each of up to 256 players. Past 65,536 waiting players it answers busy.
//
// # The bitmap
//
// Each partition has one, in pages of 256 bits. Only pages with a set bit take memory, so no id allocates by its
// value.
//
//   - Numeric: up to 15 digits, with no leading zero. Bits: one of its own. Needless queries: none.
//   - Hashed: any other, such as a UUID or a 64-bit number. Bits: three of a page's, among 4,096 pages a partition,
//     shared as in a Bloom filter and never cleared. Needless queries: a player who was never sunk may find all three
//     set by others.
//
// A needless query's answer is remembered for 10 minutes, and a player who is hot needs none. Numeric ids that lie
// more than 256 × partitions apart take a page each, so sparse ones cost tens of bytes, not a bit.
//
// # What is stored
//
// MongoDB has one collection, players, in format **2**. Documents of format 1 are read as they are. A newer format is
// refused.
//
//   - The pairing. _id: "pairing". Fields beside format: archive, a random name that Redis holds too; store, the
//     store's id; partitions; the counts writes and checks.
//   - A player. _id: the first 16 bytes of the id's SHA-256. Fields beside format: player, partition, rev, active,
//     fields (the hash, as n and v), sum (a checksum).
//   - A tombstone. _id: the same. Fields beside format: rev, erased.
//
// questd makes two indexes: on partition and player, and a TTL index on erased. Beside the keys of package
// redisstore, Redis has:
//
//   - qd:{N}:sunk. Type: hash. Holds: the bitmap's pages, the archive's name, and the count of sunk players.
//   - qd:{N}:erased. Type: hash. Holds: erases that have not reached MongoDB.
//   - qd:{N}:v:DIGEST. Type: string. Holds: "MongoDB has no such player", for 10 minutes, under a keyed digest of the
//     id.
//   - qd:{shared}:archive. Type: string. Holds: the archive's name.
package coldsink
