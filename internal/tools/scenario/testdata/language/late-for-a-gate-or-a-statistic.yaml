# On time, p1's battle would have found quests 1 and 5 locked, and p2's would have come before the statistic.
# Quest 2 is unlocked by battles, so there it makes no difference which of them came first.
catalog:
  attributes: {battle: {}, level: {}, battles: {count: battle}}
  quests:
    - {id: 1, unlock: {value: level, at_least: 5}, tasks: &tasks [{id: 1, complete: {when: {count: battle, at_least: 5}}}]}
    - {id: 2, unlock: {value: battles, at_least: 1}, tasks: *tasks}
    - {id: 4, tasks: [{id: 1, complete: {when: {count: level, at_least: 1}}}]}
    - {id: 5, unlock: {completed: [4]}, tasks: *tasks}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: level, value: 5}
  - event: {attr: battle}
  - event: {attr: battle, time: 2027-03-01T09:00:00Z}
  - expect: {1/1: active 1/5, 2/1: active 1/5, 5/1: active 1/5}
  - publish:
      attributes: {battle: {}, fights: {count: battle}}
      quests: [{id: 3, tasks: [{id: 1, complete: {when: {value: fights, at_least: 5}}}]}]
  - wait: 1h
  - {player: p2, event: {attr: battle, time: 2027-03-01T09:00:00Z}}
  - {player: p2, event: {attr: battle, time: 2027-03-01T10:30:00Z}}
  - {player: p2, expect: {3/1: active 1/5}}
