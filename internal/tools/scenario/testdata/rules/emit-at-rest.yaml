# An emit is handled once the rules have come to rest, so the quest that the same claim unlocks counts it.
catalog:
  attributes: {login: {}, points: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {do: [{emit: points, delta: 30}]}}]}
    - {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {gain: points, at_least: 50}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: login}
  - claim: 1/1
  - expect: {2/1: active 30/50}
