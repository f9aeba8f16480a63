# A gap within `grace` does not count and does not break; a longer one does.
catalog:
  attributes: {login: {}}
  quests: [{id: 1, tasks: [{id: 1, complete: {when: {streak: login, grace: 2, at_least: 5}}}]}]
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: login}
  - wait: 3d
  - event: {attr: login}
  - wait: 3d
  - expect: {1/1: active 2/5}
  - wait: 1d
  - expect: {1/1: active 0/5}
  - event: {attr: login}
  - expect: {1/1: active 1/5}
