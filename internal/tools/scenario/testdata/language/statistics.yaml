catalog:
  attributes: &attributes
    stock: {sum: ore}
    ore: {}
    kill: {}
    kinds: {distinct: kill, tag: enemy}
    best: {largest: kill, of: damage}
    wolves: {count: kill, where: {enemy: [wolf, wolf]}}
  quests: &quests
    - id: 1
      tasks:
        - {id: 1, complete: {when: {value: kinds, at_least: 9}}}
        - {id: 2, complete: {when: {value: best, at_least: 99}}}
        - {id: 3, complete: {when: {value: wolves, at_least: 9}}}
    - id: 2
      tasks:
        - id: 1
          complete: {when: {value: stock, at_least: 3}}
          claim: {do: [{emit: ore, delta: -3}, {grant: ingot}]}
          loop: {when: auto}
steps:
  - event: {attr: ore, delta: 7}
  - claim_all: {}
  - granted: {ingot: 2}
  - {event: {attr: kill, tags: {enemy: wolf, damage: 40}}, times: 2}
  - event: {attr: kill, tags: {enemy: 5, damage: 7}}
  - event: {attr: kill, tags: {enemy: "5"}}
  - restart: {}
  - event: {attr: kill, tags: {enemy: 5}}
  - expect: {1/1: active 3/9, 1/2: active 40/99, 1/3: active 2/9}
  - publish: {attributes: {<<: *attributes, wolves: {count: kill, where: {enemy: [wolf, warg]}}}, quests: *quests}
  - event: {attr: kill, tags: {enemy: warg}}
  - expect: {1/3: active 3/9}
  - publish: {attributes: {<<: *attributes, wolves: {count: kill, where: {enemy: bear}}}, quests: *quests}
  - expect: {1/3: active 0/9}
  - rollback: 2
  - expect: {1/3: active 3/9}
