catalog:
  attributes: {battle: {}}
  quests:
    - &daily {id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {do: [{grant: gold}]}}]}
start: 2027-03-01T23:00:00Z
steps:
  - event: {attr: battle}
  - at: 2027-03-02T01:00:00Z
  - publish: {attributes: {battle: {}}, quests: [{<<: *daily, epoch: 2}]}
  - event: {attr: battle, time: 2027-03-01T23:30:00Z}
  - expect: {1/1: active 0/1}
  - granted: {gold: 1}
