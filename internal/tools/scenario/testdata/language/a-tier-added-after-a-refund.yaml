# The first tier stopped at 150, and p2 is in debt. Neither gets the new tier any cheaper.
catalog:
  attributes: &attributes {pay: {}}
  quests:
    - id: 1
      tasks:
        - &first {id: 1, complete: {when: {sum: pay, at_least: 100}}}
        - &second {id: 2, complete: {when: {sum: pay, at_least: 200}}}
steps:
  - event: {attr: pay, delta: 150}
  - event: {attr: pay, delta: -140}
  - {player: p2, event: {attr: pay, delta: -30}}
  - publish:
      attributes: *attributes
      quests: [{id: 1, tasks: [*first, *second, {id: 3, complete: {when: {sum: pay, at_least: 160}}}]}]
  - expect: {1/1: claimable, 1/3: active 10/160}
  - {player: p2, event: {attr: pay, delta: 50}}
  - {player: p2, expect: {1/2: active 20/200, 1/3: active 20/160}}
