# A claim after `until` can still finish the quest. With `drop`, what is left when claims end expires.
catalog:
  attributes: {egg: {}}
  quests:
    - id: 1
      window: &window {until: 2027-03-02T00:00:00Z, claim_until: 2027-03-03T00:00:00Z}
      tasks: [&egg {id: 1, complete: {when: {count: egg, at_least: 1}}, claim: {do: [{grant: hat, amount: 1}]}}]
      finish: {do: [{grant: chest, amount: 1}]}
    - {id: 2, window: *window, unclaimed: drop, tasks: [*egg]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: egg}
  - wait: 1d
  - expect: {1: expired, 1/1: claimable}
  - claim: 1/1
  - expect: {1: done, 2/1: claimable}
  - wait: 1d
  - expect: {1: done, 2: expired, 2/1: expired}
  - granted: {hat: 1, chest: 1}
