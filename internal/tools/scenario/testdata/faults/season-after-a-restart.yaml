# An ended season stays ended through a restart and another publish.
catalog:
  attributes: {xp: {}}
  quests:
    - &season
      id: 1
      window: {until: 2027-03-02T00:00:00Z}
      tasks:
        - {id: 1, complete: {when: {gain: xp, at_least: 10}}, claim: {do: [{grant: gold, amount: 1}]}}
        - {id: 2, complete: {when: {gain: xp, at_least: 20}}, claim: {do: [{grant: gem, amount: 1}]}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: xp, delta: 10}
  - wait: 1d
  - restart: {}
  - event: {attr: xp, delta: 50}
  - publish: {attributes: {xp: {}, other: {remember: true}}, quests: [*season]}
  - wait: 1d
  - event: {attr: xp, delta: 50, time: 2027-03-01T23:00:00Z}
  - expect: {1: expired, 1/1: done, 1/2: expired}
  - {player: newcomer, event: {attr: xp, delta: 50}}
  - wait: 1d
  - granted: {gold: 1}
  - {player: newcomer, granted: {}}
