# The contribution that reaches the goal comes after the reset. All who qualified are paid, also one who has left since.
catalog:
  attributes: {hit: {}}
  quests:
    - {id: 1, model: team, team_by: guild, reset: day, tasks: [{id: 1, complete: {when: {count: hit, at_least: 3}}, claim: {do: [{grant: gold}]}}]}
start: 2027-03-01T23:00:00Z
steps:
  - profile: {guild: red}
  - {player: p2, profile: {guild: red}}
  - {player: p3, profile: {guild: red}}
  - event: {attr: hit}
  - {player: p2, event: {attr: hit}}
  - at: 2027-03-02T00:03:00Z
  - {player: p2, profile: {guild: blue}}
  - {player: p3, profile: {guild: blue}}
  - {player: p3, event: {attr: hit, time: 2027-03-01T23:59:59Z}}
  - wait: 10m
  - granted: {gold: 1}
  - {player: p2, granted: {gold: 1}}
  - {player: p3, granted: {gold: 1}}
