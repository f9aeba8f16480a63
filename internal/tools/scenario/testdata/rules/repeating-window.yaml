# Only an event after the claims have ended opens the next period.
catalog:
  attributes: {comeback: {}, battle: {}}
  quests:
    - id: 1
      window: {from_event: comeback, days: 2, claim_days: 1, repeat: true}
      tasks:
        - {id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {do: [{grant: gold, amount: 1}]}}
        - {id: 2, complete: {when: {count: comeback, at_least: 9}}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: comeback}
  - event: {attr: battle}
  - at: 2027-03-03T12:00:00Z
  - event: {attr: comeback}
  - expect: {1: expired, 1/1: claimable, 1/2: expired}
  - granted: {}
  - at: 2027-03-04T00:02:00Z
  - granted: {gold: 1}
  - event: {attr: comeback}
  - expect: {1: active, 1/1: active 0/1, 1/2: active 1/9}
  - event: {attr: battle}
  - claim: 1/1
  - granted: {gold: 2}
