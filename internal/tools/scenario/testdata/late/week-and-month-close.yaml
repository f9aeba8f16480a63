# A week and a month that have ended stay open for 24 hours, and no longer.
catalog:
  attributes: {a: {dedupe: 30d}}
  quests:
    - {id: 1, reset: week, tasks: [{id: 1, complete: {when: {count: a, at_least: 2}}, claim: {do: [{grant: w}]}}]}
    - {id: 2, reset: month, tasks: [{id: 1, complete: {when: {count: a, at_least: 2}}, claim: {do: [{grant: m}]}}]}
start: 2027-01-31T10:00:00Z
steps:
  - event: {attr: a}
  - {player: p2, event: {attr: a}}
  - at: 2027-02-01T23:59:59Z
  - event: {attr: a, time: 2027-01-31T23:59:59Z}
  - granted: {w: 1, m: 1}
  - expect: {1/1: active 0/2, 2/1: active 0/2}
  - at: 2027-02-02T00:00:01Z
  - {player: p2, event: {attr: a, time: 2027-01-31T23:59:59Z}}
  - {player: p2, granted: {}}
  - {player: p2, expect: {1/1: active 0/2, 2/1: active 0/2}}
