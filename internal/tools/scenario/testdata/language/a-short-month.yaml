catalog:
  attributes: {lap: {}}
  quests:
    - {id: 1, window: {from: 2027-01-31, every: month, lasts: 1d}, tasks: [{id: 1, complete: {when: {count: lap, at_least: 2}}}]}
start: 2027-02-28T10:00:00Z
steps:
  - expect: {1: active}
  - at: 2027-03-28T10:00:00Z
  - expect: {1: hidden}
  - at: 2027-03-31T10:00:00Z
  - expect: {1: active}
