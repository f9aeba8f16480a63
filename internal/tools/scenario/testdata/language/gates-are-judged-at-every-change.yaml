# A value that passes through the gate and back within one claim opens it. One that held from the start stays open.
catalog:
  attributes: {level: {}, heat: {}, lap: {}, xp: {}}
  quests:
    - id: 1
      tasks:
        - id: 1
          complete: &lap {when: {count: lap, at_least: 1}}
          claim: {when: auto, do: [{emit: heat, delta: 5}, {emit: heat, delta: -5}, {emit: xp, delta: 6}, {emit: xp, delta: 6}, {emit: xp, delta: 1}]}
    - {id: 2, unlock: {value: heat, at_least: 5}, tasks: [{id: 1, complete: *lap}]}
    - {id: 3, unlock: {value: level, at_most: 5}, tasks: [{id: 1, complete: *lap}]}
    - {id: 4, unlock: {value: xp, at_least: 10}, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 100}}}]}
    - {id: 5, requires: [3], unlock: {value: level, at_least: 9}, tasks: [{id: 1, complete: *lap}]}
    - {id: 6, unlock: {value: level, at_least: 9}, tasks: [{id: 1, complete: {when: {count: level, at_least: 1}}}]}
steps:
  - event: {attr: level, value: 9}
  - event: {attr: lap}
  - expect: {2/1: active 0/1, 3/1: claimable, 4/1: active 1/100, 5: locked, 6/1: active 0/1}
  - claim: 3/1
  - expect: {5: active}
