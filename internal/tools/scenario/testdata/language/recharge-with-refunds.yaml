# A refund of what a run was paid for is made up before the next. What is claimable stays so.
catalog:
  attributes: {pay: {}}
  quests:
    - id: 1
      tasks: [{id: 1, complete: {when: {sum: pay, at_least: 100}}, claim: {do: [{grant: chest}]}, loop: {when: auto, carry: true}}]
steps:
  - event: {attr: pay, delta: 130}
  - event: {attr: pay, delta: -60}
  - claim: 1/1
  - expect: {1/1: active 0/100}
  - event: {attr: pay, delta: 110}
  - expect: {1/1: active 80/100}
