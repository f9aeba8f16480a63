catalog:
  attributes: {lap: {}}
  quests:
    - id: 1
      tasks:
        - id: 1
          complete: {when: {count: lap, at_least: 2}}
          claim: {when: auto}
          abandon: {when: manual}
          loop: {from: [expired, abandoned]}
steps:
  - event: {attr: lap}
  - abandon: 1/1
  - expect: {1/1: active 0/2}
  - {event: {attr: lap}, times: 2}
  - expect: {1/1: done}
