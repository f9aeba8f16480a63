// Package profiles keeps players' profiles in MySQL, behind a cache. docs/operate/profiles.md says how to run it.
//
// # Reads
//
// Only an input that can reach a quest that reads the profile looks for it. That includes reaching it through an emit
// or a prerequisite. If any quest reads the profile, the lobby, claims and timers do too. Other events pay nothing.
//
// A batch of such inputs costs one more round trip, to the cache. On a miss that player waits, and the lane goes on
// with the others. A node makes one query for all who wait for one player, and puts up to 256 players in it. That a
// player has no profile is cached too. A failed read is never taken for an empty profile.
//
// # Writes
//
//  1. The node reads the row from the primary. If it cannot, the write is refused and nothing changes.
//  2. The new profile is committed to the player's record in the store, together with what it does to quests and
//     timers. While it is there the profile is dirty: every node serves that copy and no other.
//  3. It is written to MySQL under a version, which never falls, and then to the cache.
//  4. In the record it is replaced by a stamp, which names that version. The caller gets the answer.
//
// Every read of the player brings the stamp, and a copy below the stamp is never served. So if the cache write fails,
// the stamp marks the old entry as dirty on all nodes, and the next read repairs it. A replica's answer below the
// stamp is neither served nor cached; the primary is asked. The primary is also asked for a player with no stamp.
//
// If a write stops between steps 2 and 4, the profile is in force. The node retries each second; if it died, the next
// read or warm does. A profile stored before MySQL was turned on is simply dirty. When the replica fails, reads go to
// the primary for 5 s.
//
// # What is stored
//
//   - questd_profiles: player VARBINARY(128), version BIGINT UNSIGNED, and profile MEDIUMTEXT, which is JSON.
//   - Field f of the player's record: the profile, if it is dirty; else the stamp, "mysql:VERSION".
//   - Redis key PREFIX:{PARTITION}:f:DIGEST, a keyed digest of the id: 1 VERSION JSON; the JSON is empty for a player
//     without a profile.
package profiles
