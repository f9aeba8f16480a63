# Two claims cannot hand in one stock, and an emit does not count toward the quest that it unlocked.
catalog:
  attributes: {ore: {}, login: {}, fame: {}}
  quests:
    - id: 1
      tasks:
        - &hand-in
          id: 1
          complete: {when: &stock {value: ore, at_least: 3}}
          claim: {when: *stock, do: [{emit: ore, delta: -3}, {grant: ingot}]}
        - {<<: *hand-in, id: 2}
    - id: 2
      tasks:
        - {id: 1, complete: {when: {count: login, at_least: 1}}, claim: {when: auto, do: [{emit: fame, delta: 5}]}}
        - {id: 2, complete: {when: {value: fame, at_least: 5}}, claim: {when: auto}}
    - {id: 3, requires: [2], tasks: [{id: 1, complete: {when: {gain: fame, at_least: 9}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: ore, delta: 4}
  - granted: {ingot: 1}
  - event: {attr: login}
  - expect: {2: done, 3/1: active 0/9}
