# Four a day, with none after `until`. A late event counts in the one that ended, touched or not.
catalog:
  attributes: {lap: {}}
  quests:
    - id: 1
      window: {from: 2027-03-01, every: 6h, until: 2027-03-01 19:00}
      tasks: [{id: 1, complete: {when: {count: lap, at_least: 1}}, claim: {do: [{grant: cup}]}}]
start: 2027-03-01T01:00:00Z
steps:
  - event: {attr: lap}
  - at: 2027-03-01T13:00:00Z
  - expect: {1/1: active 0/1}
  - {event: {attr: lap, time: "2027-03-01T11:00:00Z"}, times: 2}
  - granted: {cup: 2}
  - expect: {1/1: active 0/1}
  - at: 2027-03-01T23:00:00Z
  - event: {attr: lap}
  - at: 2027-03-02T01:00:00Z
  - event: {attr: lap}
  - granted: {cup: 3}
  - expect: {1: hidden}
