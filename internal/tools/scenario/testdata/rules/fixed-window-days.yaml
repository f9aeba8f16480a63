# In a fixed window `opens_day` counts from the window's first day, also for a latecomer.
catalog:
  attributes: {login: {}}
  quests:
    - id: 1
      window: {from: 2027-03-01T10:00:00, until: 2027-03-08T00:00:00}
      tasks:
        - {id: 1, opens_day: 2, complete: &login {when: {count: login, at_least: 2}}}
        - {id: 2, opens_day: 3, complete: *login}
start: 2027-03-02T23:00:00Z
steps:
  - event: {attr: login}
  - expect: {1/1: active 1/2, 1/2: locked}
  - wait: 1h
  - expect: {1/2: active 0/2}
