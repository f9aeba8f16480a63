# One branch of a draw pays, a message is sent once, `set` shows as data, and a box opens from 1.
catalog:
  attributes: {login: {}}
  boxes: {jar: {item: honey, cap: 10}}
  quests:
    - id: 1
      tasks:
        - id: 1
          complete: {when: {count: login, at_least: 1}, do: [{message: well-done}, {set: stage, to: 1}]}
          claim:
            do:
              - random: [{weight: 1, do: [{grant: gold, amount: 5}]}, {weight: 3, do: [{grant: gold, amount: 2}, {grant: gold, amount: 3}]}]
              - {deposit: jar, amount: 1}
              - {set: stage, to: 2}
start: 2027-03-01T10:00:00Z
steps:
  - {open: jar, error: condition_unmet}
  - {event: {attr: login}, times: 2}
  - data: {1: {stage: 1}}
  - claim: 1/1
  - open: jar
  - data: {1: {stage: 2}}
  - messages: {well-done: 1}
  - granted: {gold: 5, honey: 1}
