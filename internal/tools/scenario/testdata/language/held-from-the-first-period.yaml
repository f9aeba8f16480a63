# A look begins the deals. So does a late event, from its own day.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      model: pool
      pick: 1
      hold: 3
      reset: day
      tasks:
        - &task {id: 1, complete: {when: {count: battle, at_least: 2}}, claim: {do: [{grant: token}]}}
        - {<<: *task, id: 2}
        - {<<: *task, id: 3}
start: 2027-03-01T22:00:00Z
steps:
  - expect: {1: active 0/1}
  - at: 2027-03-02T01:00:00Z
  - expect: {1: active 0/2}
  - {expect: {1: active 0/1}, player: p2}
  - {event: {attr: battle, time: "2027-03-01T23:00:00Z"}, player: p2}
  - wait: 400d
  - expect: {1: active 0/3}
  - granted: {}
