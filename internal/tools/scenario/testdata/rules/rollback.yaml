# A rollback resumes a removed quest's progress, and does not pay again what its removal settled.
catalog:
  attributes: {wolf: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {count: wolf, at_least: 2}}, claim: {do: [{grant: pelt, amount: 1}]}}
        - {id: 2, complete: {when: {count: wolf, at_least: 9}}}
    - &other {id: 2, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: wolf}, times: 2}
  - publish: {attributes: {wolf: {}}, quests: [*other]}
  - expect: {1: hidden, 2/1: active 2/9}
  - granted: {pelt: 1}
  - event: {attr: wolf}
  - {rollback: 7, error: not_found}
  - rollback: 1
  - expect: {1/1: done, 1/2: active 2/9, 2/1: active 3/9}
  - granted: {pelt: 1}
