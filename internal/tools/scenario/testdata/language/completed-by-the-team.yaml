# p1 is away when the team gets there, and never looks at quest 1.
catalog:
  attributes: {damage: {}, loot: {}}
  quests:
    - {id: 1, model: team, tasks: [{id: 1, complete: {when: {count: damage, at_least: 2}}}]}
    - {id: 2, unlock: {completed: [1]}, tasks: [{id: 1, complete: {when: {count: loot, at_least: 2}}}]}
steps:
  - event: {attr: damage}
  - {player: p2, event: {attr: damage}}
  - wait: 5m
  - event: {attr: loot}
  - expect: {2/1: active 1/2}
