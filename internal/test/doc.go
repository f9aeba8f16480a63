// Package test has no code. Its folders hold what tests share, and tests of the whole.
//
// These tests hold questd to docs/start/guarantees.md. Most run a small share in make test, and all in make soak.
//
//   - The properties in hfsm play random catalogs and inputs: no reward is paid twice, every input comes to rest, and
//     a reload changes nothing.
//   - faultsim runs three engines on real stores and a virtual clock, with lost, late and repeated calls, pauses past
//     a lock's expiry, crashes, clock skew, publishes and sinks. All grants and lobbies must equal a plain run's, and
//     a failure replays from its seed. The soak also builds without each safeguard, and the simulation must notice.
//   - chaos runs real processes, with Redis, MongoDB and MySQL behind toxiproxy: cuts, delays, SIGKILL, SIGSTOP, a
//     flushed script cache, a full Redis and a full spool. Counts must be exact, and porcupine checks racing claims.
//   - The tests of fleet kill and pause three nodes on a Redis Cluster, move slots under load, and fail over to a
//     lagging replica. None spans machines or splits a network in two.
//   - e2e empties, restores and reconfigures Redis under running nodes, kills MongoDB's primary, and pushes a server
//     past its limits with capped memory and CPU.
//   - The tests of coldsink and history kill questd or a server at each step of a sink, a thaw and a write.
//   - storetest holds both stores to one contract, and formats opens what each released format stored.
//   - scripts/other-servers.sh runs the stores' tests on Valkey 9.1, Redis 7.0 and MariaDB 10.11.
package test
