# A quest under a used id inherits no completion, and neither do the quests that require it.
catalog:
  attributes: {wolf: {}}
  quests:
    - {id: 1, epoch: 3, tasks: [&hunt {id: 1, complete: {when: {count: wolf, at_least: 1}}, claim: {when: auto, do: [{grant: pelt, amount: 1}]}}]}
    - &other {id: 2, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wolf}
  - publish: {attributes: {wolf: {}}, quests: [*other]}
  - restart: {}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quests: [{id: 1, epoch: 2, tasks: [*hunt]}]}}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quests: [{id: 1, epoch: 3, tasks: [*hunt]}]}}
  - publish: {attributes: {wolf: {}}, quests: [{id: 1, epoch: 4, tasks: [*hunt]}, {id: 3, requires: [1], tasks: [*hunt]}]}
  - expect: {1: active, 1/1: active 0/1, 3: locked}
  - granted: {pelt: 1}
