# A value that was reached while its quest was locked completes it as it unlocks, with no further event.
# One that has fallen again by then does not.
catalog:
  attributes: {level: {}, gold: {}, intro: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {count: intro, at_least: 1}}}]}
    - id: 2
      requires: [1]
      tasks:
        - {id: 1, complete: {when: {value: level, at_least: 10}}, claim: {when: auto, do: [{grant: key, amount: 1}]}}
        - {id: 2, complete: {when: {value: gold, at_least: 100}}}
        - {id: 3, complete: {when: {gain: gold, at_least: 100}}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: level, value: 30}
  - event: {attr: gold, delta: 150}
  - event: {attr: gold, delta: -110}
  - event: {attr: intro}
  - expect: {2: locked}
  - granted: {}
  - claim: 1/1
  - granted: {key: 1}
  - expect: {2/1: done, 2/2: active 40/100, 2/3: active 0/100}
