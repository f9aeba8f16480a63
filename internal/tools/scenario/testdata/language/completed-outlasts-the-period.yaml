# Quest 1 is never claimed, and is dropped and restarted. It has still been completed, also for quests that come later.
catalog:
  attributes: &attributes {lap: {}}
  quests:
    - &daily {id: 1, reset: day, unclaimed: drop, need: 1, tasks: [&one {id: 1, complete: {when: {count: lap, at_least: 1}}}, {id: 2, complete: {when: manual}}]}
steps:
  - event: {attr: lap}
  - wait: 2d
  - publish:
      attributes: *attributes
      quests:
        - {<<: *daily, epoch: 2}
        - {id: 2, unlock: {completed: [1]}, tasks: [*one]}
        - {id: 3, unlock: {done: [1]}, tasks: [*one]}
  - expect: {2: active, 3: locked}
