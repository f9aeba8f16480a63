# What was counted before a long absence is not in today's daily, and the days between pay nothing.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - {id: 1, complete: {when: {count: battle, at_least: 2}}, claim: {when: auto, do: [{grant: gold, amount: 1}]}}
        - {id: 2, complete: {when: {count: battle, at_least: 3}}}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: battle}, times: 2}
  - wait: 365d
  - expect: {1: active, 1/1: active 0/2, 1/2: active 0/3}
  - event: {attr: battle}
  - expect: {1/1: active 1/2, 1/2: active 1/3}
  - granted: {gold: 1}
