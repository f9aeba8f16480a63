# A late event finds the player's earlier window, although the next one has opened.
catalog:
  attributes: {a: {}, s: {}}
  quests:
    - {id: 1, window: {from_event: s, days: 1, repeat: true}, tasks: [{id: 1, complete: {when: {count: a, at_least: 2}}, claim: {do: [{grant: g}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: s}
  - event: {attr: a}
  - at: 2027-03-02T01:00:00Z
  - event: {attr: s}
  - event: {attr: a}
  - event: {attr: a, time: 2027-03-01T23:00:00Z}
  - granted: {g: 1}
  - expect: {1/1: active 1/2}
  - event: {attr: a, time: 2027-03-01T23:10:00Z}
  - event: {attr: s, time: 2027-03-01T23:10:00Z}
  - granted: {g: 1}
  - expect: {1/1: active 1/2}
