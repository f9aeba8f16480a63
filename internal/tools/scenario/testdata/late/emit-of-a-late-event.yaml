# What a late event brings about has its time, so its points fill that day's chest.
catalog:
  attributes: {battle: {}, points: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{emit: points, delta: 5}]}}]}
    - {id: 2, reset: day, tasks: [{id: 1, complete: {when: {gain: points, at_least: 10}}, claim: {do: [{grant: chest}]}}]}
start: 2027-03-01T23:00:00Z
steps:
  - event: {attr: points, delta: 5}
  - at: 2027-03-02T00:10:00Z
  - expect: {2/1: active 0/10}
  - event: {attr: battle, time: 2027-03-01T23:59:00Z}
  - granted: {chest: 1}
  - expect: {2/1: active 0/10}
