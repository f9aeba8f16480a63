# A tag matches a value, a list or a range, by type; a missing one matches nothing.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {count: battle, where: {mode: ranked, map: [dust, nuke]}, at_least: 9}}}
        - {id: 2, complete: {when: {count: battle, where: {rank: {at_least: 2, at_most: 3}}, at_least: 9}}}
        - {id: 3, complete: {when: {count: battle, where: {mvp: true}, at_least: 9}}}
        - {id: 4, complete: {when: {count: battle, where: {rank: {at_most: 3}}, at_least: 9}}}
        - {id: 5, complete: {when: {gain: battle, where: {delta: [5, 7]}, at_least: 99}}}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: battle, tags: {mode: ranked, map: nuke, rank: 1, mvp: true}}
  - event: {attr: battle, tags: {mode: ranked, map: mirage, rank: 2.5, mvp: false}}
  - event: {attr: battle, delta: 6, tags: {mode: ranked, rank: 3}}
  - event: {attr: battle, delta: 7, tags: {map: dust, rank: 4}}
  - event: {attr: battle, delta: 5}
  - expect: {1/1: active 1/9, 1/2: active 2/9, 1/3: active 1/9, 1/4: active 3/9, 1/5: active 12/99}
