# What a player added stays with the old team.
catalog:
  attributes: {damage: {}}
  quests:
    - {id: 1, model: team, team_by: guild, tasks: [{id: 1, complete: {when: {gain: damage, at_least: 100}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - profile: {guild: red}
  - {player: p2, profile: {guild: red}}
  - {player: p3, profile: {guild: blue}}
  - event: {attr: damage, delta: 60}
  - profile: {guild: blue}
  - expect: {1/1: active 0/100}
  - {player: p2, expect: {1/1: active 60/100}}
  - {player: p3, event: {attr: damage, delta: 100}}
  - expect: {1/1: active 100/100}
  - event: {attr: damage}
  - expect: {1/1: claimable}
