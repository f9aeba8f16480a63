# A clock starts at the first touch, and a `d` is 24 hours even when the clocks change.
catalog:
  zone: Europe/Berlin
  attributes: {}
  quests: [{id: 1, tasks: [{id: 1, complete: {when: {after: 1d}}}]}]
start: 2027-03-20T12:00:00+01:00
steps:
  - at: 2027-03-27T12:00:00+01:00
  - expect: {1/1: active}
  - at: 2027-03-28T12:59:59+02:00
  - expect: {1/1: active}
  - wait: 1s
  - expect: {1/1: claimable}
