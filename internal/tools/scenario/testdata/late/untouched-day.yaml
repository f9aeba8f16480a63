# A day with no touch takes late events too, once. The day before it has closed.
catalog:
  attributes: {battle: {}}
  quests:
    - {id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: battle, at_least: 2}}, claim: {do: [{grant: gold}]}}]}
start: 2027-03-03T08:00:00Z
steps:
  - event: {attr: battle}
  - {event: {attr: battle, time: 2027-03-01T23:00:00Z}, times: 2}
  - granted: {}
  - {event: {attr: battle, time: 2027-03-02T23:00:00Z}, times: 5}
  - granted: {gold: 1}
  - expect: {1/1: active 1/2}
  - at: 2027-03-04T00:05:00Z
  - {event: {attr: battle, time: 2027-03-02T23:30:00Z}, times: 2}
  - granted: {gold: 1}
