catalog:
  attributes: {level: {}, lap: {}}
  boxes: {jar: {item: gem}}
  quests:
    - id: 1
      tasks:
        - id: 1
          complete: {when: {count: lap, at_least: 1}}
          claim:
            when: auto
            do: [{grant: gold, amount: &steps {by: level, steps: {10: 250, 2: 100}}}, {deposit: jar, amount: *steps}]
          loop: {when: auto}
steps:
  - event: {attr: lap}
  - granted: {}
  - event: {attr: level, value: 9}
  - event: {attr: lap}
  - event: {attr: level, delta: 1}
  - event: {attr: lap}
  - open: jar
  - granted: {gold: 350, gem: 350}
