# A value holds in an ended period if it has not changed since, or if the late event gives it.
catalog:
  attributes: {battle: {}, vip: {}, rank: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - {id: 1, complete: {when: {all: [{count: battle, at_least: 1}, {value: vip, at_least: 1}]}}, claim: {do: [{grant: gem}]}}
    - {id: 2, reset: day, tasks: [{id: 1, complete: {when: {value: rank, at_least: 5}}, claim: {do: [{grant: badge}]}}]}
start: 2027-03-01T20:00:00Z
steps:
  - event: {attr: vip, value: 1}
  - at: 2027-03-02T00:10:00Z
  - event: {attr: vip, value: 1}
  - event: {attr: battle, time: 2027-03-01T23:59:00Z}
  - event: {attr: rank, value: 2}
  - event: {attr: rank, value: 7, time: 2027-03-01T23:58:00Z}
  - granted: {gem: 1, badge: 1}
  - expect: {2/1: active 2/5}
  - {player: p2, event: {attr: vip, value: 1}}
  - {player: p2, event: {attr: battle, time: 2027-03-01T23:59:00Z}}
  - {player: p2, granted: {}}
