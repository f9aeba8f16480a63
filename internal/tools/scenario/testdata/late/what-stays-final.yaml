catalog:
  attributes: {raid: {}, kill: {}, login: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {count: raid, at_least: 1}}, claim: {when: auto}, loop: {when: {after: 1h}}}]}
    - {id: 2, tasks: [{id: 1, complete: {when: {count: kill, at_least: 2}}, timeout: {when: {after: 1h}}}]}
    - {id: 3, tasks: [{id: 1, complete: {when: {days: login, at_least: 2}}, claim: {when: auto}, loop: {when: auto}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: raid}
  - event: {attr: kill}
  - event: {attr: login}
  - wait: 2d
  - event: {attr: login}
  - event: {attr: raid, time: 2027-03-01T10:30:00Z}
  - event: {attr: kill, time: 2027-03-01T10:30:00Z}
  - event: {attr: login, time: 2027-03-02T10:00:00Z}
  - expect: {1/1: active 0/1, 2/1: expired, 3/1: active 0/2}
