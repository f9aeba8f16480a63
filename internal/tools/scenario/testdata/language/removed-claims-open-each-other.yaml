# Each claim needs one that comes later in the file. A publish that removes them all pays them all, as a reset would.
catalog:
  attributes: {xp: {}}
  quests:
    - id: 1
      tasks:
        - id: 1
          complete: &xp {when: {count: xp, at_least: 1}}
          claim: {when: {all: [manual, {task_done: [2]}]}, do: [{grant: skin}]}
        - {id: 2, complete: *xp, claim: {when: {all: [manual, {done: [2]}]}}}
      finish: {do: [{grant: chest}]}
    - {id: 2, tasks: [{id: 1, complete: *xp}]}
steps:
  - event: {attr: xp}
  - publish: {quests: []}
  - wait: 5m
  - granted: {skin: 1, chest: 1}
