# What a claim at or after the end opened takes no late event, but for a carry.
catalog:
  attributes: {xp: {}}
  quests:
    - id: 1
      model: sequence
      window: &window {until: 2027-03-02T00:00:00Z, claim_until: 2027-03-09T00:00:00Z}
      tasks:
        - {id: 1, complete: &ten {when: {gain: xp, at_least: 10}}}
        - {id: 2, complete: *ten, claim: {when: auto, do: [{grant: second}]}}
    - {id: 2, window: *window, tasks: [{id: 1, complete: *ten, claim: {do: [{grant: carried}]}, loop: {when: auto, carry: true}}]}
    - {id: 3, reset: day, tasks: [{id: 1, complete: *ten, claim: {do: [{grant: daily}]}, loop: {when: auto, carry: true}}]}
    - {id: 4, reset: day, requires: [3], tasks: [{id: 1, complete: *ten, claim: {do: [{grant: unlocked}]}}]}
start: 2027-03-01T23:00:00Z
steps:
  - event: {attr: xp, delta: 15}
  - at: 2027-03-02T01:00:00Z
  - claim_all: {}
  - granted: {carried: 1, daily: 1}
  - event: {attr: xp, delta: 16, time: 2027-03-01T23:30:00Z}
  - claim_all: {}
  - granted: {carried: 3, daily: 3}
