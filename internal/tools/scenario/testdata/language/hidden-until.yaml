catalog:
  attributes: {win: {}, loss: {}, level: {}}
  quests:
    - id: 1
      model: sequence
      tasks:
        - {id: 1, complete: {when: {count: win, at_least: 2}}}
        - {id: 2, show: unlocked, complete: {when: {count: win, at_least: 2}}}
    - {id: 2, show: started, tasks: [{id: 1, complete: {when: {count: win, reset_on: {attr: loss}, at_least: 9}}}]}
    - {id: 3, show: completed, reset: day, tasks: [{id: 1, complete: {when: {count: win, at_least: 2}}}]}
    - id: 4
      tasks:
        - {id: 1, show: started, complete: {when: {all: [{value: level, at_least: 5}, {not: {done: [1]}}]}}}
        - {id: 2, show: completed, complete: {when: {count: win, at_least: 2}}}
steps:
  - event: {attr: loss}
  - expect: {1/2: hidden, 2: hidden, 3: hidden, 4: active 0/2, 4/1: hidden, 4/2: hidden}
  - {claim: 3/1, error: not_found}
  - {claim: 4/2, error: not_found}
  - event: {attr: win}
  - event: {attr: loss}
  - event: {attr: level, value: 2}
  - expect: {2/1: active 0/9, 3: hidden, 4/1: active 1/2}
  - event: {attr: win}
  - claim: 1/1
  - expect: {1/2: active 0/2, 3/1: claimable, 4/2: claimable}
  - wait: 1d
  - expect: {3: hidden}
