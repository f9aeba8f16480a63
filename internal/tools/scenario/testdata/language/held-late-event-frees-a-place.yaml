# On time, the task would have been paid at the reset, and another dealt.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      model: pool
      pick: 1
      hold: 1
      reset: day
      tasks:
        - &task {id: 1, complete: {when: {count: battle, at_least: 2}}, claim: {do: [{grant: token}]}}
        - {<<: *task, id: 2}
        - {<<: *task, id: 3}
start: 2027-03-01T22:00:00Z
steps:
  - event: {attr: battle}
  - at: 2027-03-02T01:00:00Z
  - expect: {1: active 0/1}
  - event: {attr: battle, time: "2027-03-01T23:00:00Z"}
  - granted: {token: 1}
  - event: {attr: battle}
  - claim_all: {}
  - granted: {token: 1}
  - event: {attr: battle}
  - claim_all: {}
  - granted: {token: 2}
