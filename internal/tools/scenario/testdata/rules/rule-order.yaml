# `complete` comes before `timeout`, and that before `abandon`.
catalog:
  attributes: {bell: {}, never: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: &bell {when: {count: bell, at_least: 1}}, timeout: *bell, abandon: *bell}
        - {id: 2, complete: {when: {count: never, at_least: 1}}, timeout: *bell, abandon: *bell}
        - {id: 3, complete: {when: {count: never, at_least: 1}}, abandon: *bell}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: bell}
  - expect: {1/1: claimable, 1/2: expired, 1/3: abandoned}
