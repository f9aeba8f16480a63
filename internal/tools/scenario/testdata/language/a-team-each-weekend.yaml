catalog:
  attributes: {lap: {}}
  quests:
    - id: 1
      model: team
      window: {from: 2027-03-05, every: 7d, lasts: 2d}
      tasks: [{id: 1, complete: {when: {count: lap, at_least: 2}}, claim: {do: [{grant: cup}]}}]
start: 2027-03-05T10:00:00Z
steps:
  - event: {attr: lap}
  - at: 2027-03-12T10:00:00Z
  - event: {attr: lap}
  - expect: {1/1: active 1/2}
  - at: 2027-03-14T05:00:00Z
  - {event: {attr: lap, time: "2027-03-13T23:00:00Z"}, player: p2}
  - wait: 2d
  - granted: {cup: 1}
  - {granted: {cup: 1}, player: p2}
