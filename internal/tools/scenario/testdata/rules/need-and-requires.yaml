# `need` counts different tasks, and a prerequisite holds once it has ever been done.
catalog:
  attributes: {wolf: {}, bear: {}}
  quests:
    - id: 1
      reset: day
      need: 2
      tasks:
        - {id: 1, complete: {when: {count: wolf, at_least: 1}}, claim: {when: auto}, loop: {when: auto}}
        - {id: 2, complete: {when: {count: bear, at_least: 1}}, claim: {when: auto}}
        - {id: 3, complete: {when: {count: bear, at_least: 2}}}
    - {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {count: bear, at_least: 9}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: wolf}, times: 3}
  - expect: {1: active, 2: locked}
  - {event: {attr: bear}, times: 2}
  - expect: {1: done, 1/3: claimable, 2/1: active 1/9}
  - wait: 3d
  - expect: {1: active, 2/1: active 1/9}
