catalog:
  attributes: {login: {}}
  quests: &quests
    - {id: 1, reset: week, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
start: 2027-03-06T10:00:00Z
steps:
  - event: {attr: login}
  - publish: {week_starts: friday, attributes: {login: {}}, quests: *quests}
  - expect: {1/1: active 1/9}
  - rollback: 1
  - at: 2027-03-07T23:59:00Z
  - expect: {1/1: active 1/9}
  - wait: 1m
  - expect: {1/1: active 0/9}
