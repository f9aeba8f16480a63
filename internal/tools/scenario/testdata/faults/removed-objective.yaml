# Once the task that was left to do is removed, its quest finishes and a sequence moves on.
catalog:
  attributes: {wolf: {}, bear: {}}
  quests:
    - id: 1
      tasks:
        - &wolf {id: 1, complete: {when: {count: wolf, at_least: 1}}, claim: {when: auto}}
        - &bear {id: 2, complete: {when: {count: bear, at_least: 1}}}
      finish: &chest {do: [{grant: chest, amount: 1}]}
    - {id: 2, model: sequence, tasks: [*wolf, *bear, &last {id: 3, complete: {when: {count: wolf, at_least: 2}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wolf}
  - expect: {1: active, 2/3: locked}
  - publish:
      attributes: {wolf: {}}
      quests:
        - {id: 1, tasks: [*wolf], finish: *chest}
        - {id: 2, model: sequence, tasks: [*wolf, *last]}
  - expect: {1: done, 1/2: hidden, 2/3: active 0/2}
  - granted: {chest: 1}
