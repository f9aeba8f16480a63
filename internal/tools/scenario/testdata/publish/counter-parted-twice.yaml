# Three parts share a counter. Two publishes part them, while p1 is away for both and p2 for neither.
catalog:
  attributes: {win: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {all: [{count: win, at_least: 5}, {count: win, at_least: 4}, &any {count: win, at_least: 3}]}}}
start: 2027-03-01T10:00:00Z
steps:
  - {player: p1, event: {attr: win}, times: 2}
  - {player: p2, event: {attr: win}, times: 2}
  - publish:
      attributes: {win: {}}
      quests:
        - id: 1
          tasks:
            - id: 1
              complete:
                when: {all: [{count: win, at_least: 5, where: {map: [a, b]}}, &both {count: win, at_least: 4, where: {map: [a, b]}}, *any]}
  - {player: p2, expect: {1/1: active}}
  - publish:
      attributes: {win: {}}
      quests:
        - {id: 1, tasks: [{id: 1, complete: {when: {all: [{count: win, at_least: 5, where: {map: a}}, *both, *any]}}}]}
  - {player: p1, event: {attr: win, tags: {map: a}}, times: 2}
  - {player: p1, expect: {1/1: active}}
  - {player: p1, event: {attr: win, tags: {map: a}}}
  - {player: p1, expect: {1/1: claimable}}

  # A rollback gives a parted counter its own count back, not another copy of the one that it came from.
  - {player: p2, event: {attr: win, tags: {map: c}}, times: 9}
  - publish:
      attributes: {win: {}}
      quests: [{id: 1, tasks: [{id: 1, complete: {when: {all: [manual, *any]}}}]}]
  - {player: p2, expect: {1/1: active}}
  - rollback: 2
  - {player: p2, event: {attr: win, tags: {map: a}}, times: 2}
  - {player: p2, expect: {1/1: active}}
  - {player: p2, event: {attr: win, tags: {map: a}}}
  - {player: p2, expect: {1/1: claimable}}
