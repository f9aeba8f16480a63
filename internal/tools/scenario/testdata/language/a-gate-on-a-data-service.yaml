catalog:
  attributes: {rank: {source: ladder}, lap: {}}
  quests:
    - id: 1
      unlock: {value: rank, at_least: 3}
      tasks: [{id: 1, complete: {when: {count: lap, at_least: 2}}, claim: {do: [{grant: gold, amount: {by: rank, steps: {3: 30, 4: 40}}}]}}]
    - {id: 2, tasks: [{id: 1, complete: {when: {not: {value: rank, at_least: 1}}}}]}
steps:
  - source: {rank: 2}
  - event: {attr: lap}
  - source: {rank: down}
  - {event: {attr: lap}, error: unavailable}
  - expect: {1: locked, 2/1: active 0/1}
  - source: {rank: 3}
  - {event: {attr: lap}, times: 2}
  - source: {rank: down}
  - {claim: 1/1, error: unavailable}
  - source: {rank: 4}
  - claim: 1/1
  - granted: {gold: 40}
