# Progress follows measure, attribute and `where`, whatever their order.
catalog:
  attributes: &attributes {battle: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {count: battle, where: {map: [dust, nuke]}, at_least: 9}}}
        - {id: 2, complete: {when: {count: battle, where: {map: dust}, at_least: 9}}}
        - {id: 3, complete: {when: {count: battle, at_least: 9}}}
        - {id: 4, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 1}]}}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: battle, tags: {map: dust}}, times: 2}
  - publish:
      attributes: *attributes
      quests:
        - id: 1
          tasks:
            - {id: 1, complete: {when: {count: battle, where: {map: [nuke, dust]}, at_least: 5}}}
            - {id: 2, complete: {when: {count: battle, where: {map: nuke}, at_least: 9}}}
            - {id: 3, complete: {when: {gain: battle, at_least: 9}}}
            - {id: 4, complete: {when: {gain: battle, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 50}]}}
  - event: {attr: battle, tags: {map: dust}}
  - expect: {1/1: active 3/5, 1/2: active 0/9, 1/3: active 1/9, 1/4: done}
  - granted: {gold: 1}
