# A remote value is read when it is needed, and a service that is down is never read as 0.
catalog:
  attributes: {score: {source: ladder}, rank: {source: ladder}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {value: score, at_least: 1000}}}
        - {id: 2, complete: {when: {value: rank, at_most: 10}}}
start: 2027-03-01T10:00:00Z
steps:
  - source: {score: 400, rank: down}
  - expect: {1/1: active 400/1000, 1/2: active}
  - source: {score: 1200, rank: 11}
  - expect: {1/1: claimable, 1/2: active}
  - source: {rank: 10}
  - expect: {1/2: claimable}
