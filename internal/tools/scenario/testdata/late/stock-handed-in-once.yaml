# A late event hands in the stock that was there at the period's end, and only that.
catalog:
  attributes: {ore: {}, a: {}}
  quests:
    - {id: 2, reset: day, tasks: [{id: 1, complete: {when: {count: a, at_least: 1}}, claim: {when: {all: [manual, {value: ore, at_least: 10}]}, do: [{emit: ore, delta: -10}, {grant: g}]}}, {id: 2, complete: {when: {count: a, at_least: 1}}, claim: {when: {all: [manual, {value: ore, at_least: 10}]}, do: [{emit: ore, delta: -10}, {grant: g}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: ore, value: 10}
  - {player: p2, event: {attr: ore, value: 20}}
  - at: 2027-03-02T01:00:00Z
  - event: {attr: a, time: 2027-03-01T19:00:00Z}
  - granted: {g: 1}
  - {player: p2, event: {attr: a, time: 2027-03-01T19:00:00Z}}
  - {player: p2, granted: {g: 2}}
