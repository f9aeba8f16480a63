# The running weekend keeps its progress and pays once, through a move, a postponement and a rollback.
catalog:
  attributes: &attributes {lap: {}}
  quests:
    - &weekend
      id: 1
      window: {from: 2027-03-05, until: 2027-03-08}
      tasks:
        - {id: 1, complete: {when: {count: lap, at_least: 1}}, claim: {when: auto, do: [{grant: cup}]}}
        - {id: 2, complete: {when: {count: lap, at_least: 9}}}
start: 2027-03-05T10:00:00Z
steps:
  - event: {attr: lap}
  - publish: {attributes: *attributes, quests: [{<<: *weekend, window: {from: 2027-03-05, every: 7d, lasts: 3d}}]}
  - event: {attr: lap}
  - publish: {attributes: *attributes, quests: [{<<: *weekend, window: {from: 2027-01-07, every: 7d, lasts: 3d}}]}
  - event: {attr: lap}
  - publish: {attributes: *attributes, quests: [{<<: *weekend, window: {from: 2027-03-06, every: 7d, lasts: 2d}}]}
  - event: {attr: lap}
  - expect: {1: hidden}
  - at: 2027-03-06T10:00:00Z
  - event: {attr: lap}
  - rollback: 2
  - expect: {1/2: active 4/9}
  - granted: {cup: 1}
  - at: 2027-03-12T10:00:00Z
  - event: {attr: lap}
  - expect: {1/2: active 1/9}
  - granted: {cup: 2}
