# An id that was kept for the old window may be gone, so its event stays too old. One that is on time still counts.
catalog:
  attributes: {pay: {dedupe: 30m}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: {when: {gain: pay, at_least: 1000}}}]}
start: 2027-03-01T20:00:00Z
steps:
  - event: {id: a, attr: pay, delta: 100, time: 2027-03-01T20:00:00Z}
  - wait: 10m
  - publish:
      attributes: {pay: {}}
      quests:
        - {id: 1, tasks: [{id: 1, complete: {when: {gain: pay, at_least: 1000}}}]}
  - event: {id: a, attr: pay, delta: 100, time: 2027-03-01T20:00:00Z}
  - event: {id: b, attr: pay, delta: 10, time: 2027-03-01T20:09:00Z}
  - wait: 12h
  - {event: {id: a, attr: pay, delta: 100, time: 2027-03-01T20:00:00Z}, error: too_old}
  - event: {id: c, attr: pay, delta: 1, time: 2027-03-01T20:20:00Z}
  - expect: {1/1: active 111/1000}
