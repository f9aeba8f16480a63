# A member who is away is judged on what the team had when its target was raised.
catalog:
  attributes: {hit: {}}
  quests:
    - {id: 1, model: team, team_by: guild, tasks: [{id: 1, complete: {when: {gain: hit, at_least: 10}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - profile: {guild: red}
  - {player: p2, profile: {guild: red}}
  - {player: p3, profile: {guild: blue}}
  - {player: p4, profile: {guild: blue}}
  - event: {attr: hit}
  - {player: p2, event: {attr: hit, delta: 9}}
  - {player: p3, event: {attr: hit}}
  - publish:
      attributes: {hit: {}}
      quests: [{id: 1, model: team, team_by: guild, tasks: [{id: 1, complete: {when: {gain: hit, at_least: 50}}}]}]
  - {player: p4, event: {attr: hit, delta: 20}}
  - expect: {1/1: claimable}
  - {player: p3, expect: {1/1: active 21/50}}
