# The mended streak reached its target, although it has broken again since.
catalog:
  attributes: {login: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {streak: login, at_least: 3}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: login}
  - wait: 2d
  - event: {attr: login}
  - wait: 5d
  - event: {attr: login}
  - expect: {1/1: active 1/3}
  - event: {attr: login, time: 2027-03-02T10:00:00Z}
  - expect: {1/1: claimable}
