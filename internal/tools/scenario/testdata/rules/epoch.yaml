# A restart settles what was claimable under the old catalog, and the rewards can be earned again.
catalog:
  attributes: &attributes {wolf: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: &wolf {when: {count: wolf, at_least: 1}}, claim: {do: [{grant: pelt, amount: 1}]}}]}
    - {id: 2, unclaimed: drop, tasks: [&dust {id: 1, complete: *wolf, claim: {do: [{grant: dust, amount: 1}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wolf}
  - publish:
      attributes: *attributes
      quests:
        - {id: 1, epoch: 2, tasks: [{id: 1, complete: *wolf, claim: {do: [{grant: pelt, amount: 10}]}}]}
        - {id: 2, epoch: 2, tasks: [*dust]}
  - expect: {1/1: active 0/1, 2/1: active 0/1}
  - granted: {pelt: 1}
  - event: {attr: wolf}
  - claim: 1/1
  - granted: {pelt: 11}
  - {error: invalid_catalog, publish: {attributes: *attributes, quests: [{id: 2, tasks: [*dust]}]}}
