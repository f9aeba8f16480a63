# With no `team_by` everyone shares a sum. It pays contributors once a period, also those who are away.
catalog:
  attributes: {wood: {}}
  quests:
    - {id: 1, model: team, reset: day, tasks: [{id: 1, complete: {when: {gain: wood, at_least: 100}}, claim: {do: [{grant: medal, amount: 1}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wood, delta: 1}
  - {player: p2, event: {attr: wood, delta: 99}}
  - {player: p3, expect: {1/1: active 100/100}}
  - {player: p2, claim: 1/1}
  - {player: p2, event: {attr: wood, delta: 200}}
  - {player: p2, claim: 1/1, error: wrong_state}
  - wait: 1d
  - granted: {medal: 1}
  - {player: p2, granted: {medal: 1}}
  - {player: p3, granted: {}}
  - expect: {1/1: active 0/100}
