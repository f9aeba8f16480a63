# The weights all but fix the deal. A player sees only what was dealt, and may swap `rerolls` unfinished tasks.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      model: pool
      pick: 1
      rerolls: 1
      reset: day
      tasks:
        - {id: 1, weight: 1000000, complete: &two {when: {count: battle, at_least: 2}}}
        - {id: 2, complete: *two}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: battle}
  - expect: {1/1: active 1/2, 1/2: hidden}
  - reroll: 1/1
  - expect: {1/1: hidden, 1/2: active 0/2}
  - {reroll: 1/2, error: condition_unmet}
  - wait: 1d
  - {event: {attr: battle}, times: 2}
  - {reroll: 1/1, error: wrong_state}
  - claim: 1/1
  - expect: {1: done}
