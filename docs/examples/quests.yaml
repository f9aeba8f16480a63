attributes:
  battle: {key: [2, 0, 1]}
quests:
  - id: 1
    name: First blood
    tasks:
      - id: 1
        name: Win three battles
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {do: [{grant: gold, amount: 100}]}
