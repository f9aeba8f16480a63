# The 24 hours are hours, also on the day on which the clocks go back.
catalog:
  zone: Europe/Berlin
  attributes: {a: {}}
  quests:
    - {id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: a, at_least: 2}}, claim: {do: [{grant: g}]}}]}
start: 2027-10-30T10:00:00Z
steps:
  - event: {attr: a}
  - {player: p2, event: {attr: a}}
  - at: 2027-10-31T21:59:00Z
  - event: {attr: a, time: 2027-10-30T21:59:00Z}
  - granted: {g: 1}
  - at: 2027-10-31T22:30:00Z
  - {player: p2, event: {attr: a, time: 2027-10-30T21:59:00Z}}
  - {player: p2, granted: {}}
  - {player: p2, expect: {1/1: active 0/2}}
