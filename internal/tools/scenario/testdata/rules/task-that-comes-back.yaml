# Within an epoch, a task that is removed and added again is not paid again.
catalog:
  attributes: {wolf: {}}
  quests:
    - id: 1
      tasks:
        - &paid {id: 1, complete: {when: {count: wolf, at_least: 1}}, claim: {when: auto, do: [{grant: pelt, amount: 1}]}}
        - &long {id: 2, complete: {when: {count: wolf, at_least: 9}}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wolf}
  - publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [*long]}]}
  - event: {attr: wolf}
  - publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [*paid, *long]}]}
  - event: {attr: wolf}
  - expect: {1/1: done, 1/2: active 3/9}
  - granted: {pelt: 1}
