# The second publish comes before the player is visited. The count still passes from tier to tier.
catalog:
  attributes: {win: {}}
  quests:
    - {id: 1, tasks: [&first {id: 1, complete: {when: {count: win, at_least: 5}}}]}
    - {id: 2, tasks: [*first]}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: win}, times: 4}
  - publish:
      attributes: {win: {}}
      quests:
        - {id: 1, tasks: [*first, &second {id: 2, complete: {when: {count: win, at_least: 10}}}]}
        - {id: 2, tasks: [*second]} # beside no tier
  - publish:
      attributes: {win: {}}
      quests:
        - {id: 1, tasks: [*second, &third {id: 3, complete: {when: {count: win, at_least: 20}}}]}
        - {id: 2, tasks: [*second, *third]}
  - restart: {}
  - expect: {1/2: active 4/10, 1/3: active 4/20, 2/2: active 0/10, 2/3: active 0/20}
