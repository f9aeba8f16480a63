# A value takes either bound or both, and a remembered one is there for a quest that is published later.
catalog:
  attributes: &attributes {weight: {}, level: {remember: true}, coins: {}}
  quests:
    - &scale
      id: 1
      tasks:
        - {id: 1, complete: {when: {value: weight, at_most: -5}}}
        - {id: 2, complete: {when: {value: weight, at_least: 10, at_most: 20}}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: weight, delta: 25}
  - expect: {1/1: active, 1/2: active}
  - event: {attr: weight, delta: -5}
  - expect: {1/1: active, 1/2: claimable}
  - event: {attr: weight, delta: 100, value: -5}
  - expect: {1/1: claimable, 1/2: claimable}
  - event: {attr: level, value: 7}
  - event: {attr: level}
  - event: {attr: coins, value: 7}
  - publish:
      attributes: *attributes
      quests:
        - *scale
        - id: 2
          tasks:
            - {id: 1, complete: {when: {value: level, at_least: 10}}}
            - {id: 2, complete: {when: {value: coins, at_least: 10}}}
  - expect: {2/1: active 8/10, 2/2: active 0/10}
