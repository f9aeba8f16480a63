# What is collected while a run waits to be claimed is carried too, but never across a reset.
catalog:
  attributes: {xp: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - {id: 1, complete: {when: {gain: xp, at_least: 100}}, claim: {do: [{grant: star, amount: 1}]}, loop: {when: auto, carry: true}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: xp, delta: 120}
  - event: {attr: xp, delta: 110}
  - claim: 1/1
  - expect: {1/1: claimable 100/100}
  - claim: 1/1
  - expect: {1/1: active 30/100}
  - wait: 1d
  - expect: {1/1: active 0/100}
  - granted: {star: 2}
