attributes:
  kill: {}
  level: {}
  gold: {}
  secret: {}
  match: {}
boxes:
  jar: {item: gem, cap: 300}
quests:
  - id: 1
    name: {en: Wolf hunt, de: Wölfe jagen 🐺}
    class: daily
    area: forest
    reset: day
    meta: {icon: "wolf \"grey\"\n", big: 9007199254740993, scale: 1.5}
    tasks:
      - id: 1
        name: Three wolves
        complete: {when: {count: kill, where: {enemy: wolf}, at_least: 3}}
        claim: {do: [{grant: gold, amount: 100}, {deposit: jar, amount: 5}]}
      - id: 2
        name: Kill and grow
        complete: {when: {all: [{count: kill, at_least: 1000, name: Kills}, {value: level, at_least: 50, name: Level}]}}
  - id: 2
    name: Pass
    class: pass
    tasks:
      - id: 1
        name: Premium tier
        complete: {when: {count: kill, at_least: 3}}
        claim: {when: {all: [manual, {value: level, at_least: 10}]}, do: [{grant: skin}]}
  - id: 3
    name: Hoard
    tasks:
      - id: 1
        complete: {when: {gain: gold, where: {vault: 9007199254740993}, at_least: 9007199254740995}}
        claim: {do: [{grant: dust, amount: 9007199254740993}]}
  - id: 4
    name: Secret
    show: started
    tasks: [{id: 1, complete: {when: {count: secret, at_least: 5}}}]
  - id: 5
    name: Veteran
    unlock: {value: level, at_least: 10}
    tasks: [{id: 1, complete: {when: {count: match, at_least: 100}}}]
  - id: 6
    name: Matches
    tasks:
      - id: 1
        complete: {when: {count: match, at_least: 1}}
        claim: {do: [{grant: coin}]}
        loop: {when: auto, carry: true, times: 10}
      - id: 2
        accept: {when: manual}
        complete: {when: {count: match, at_least: 100}}
        abandon: {when: manual}
      - id: 3
        complete: {when: {count: match, at_least: 1}}
        claim: {options: [{name: left, do: [{grant: sword}]}, {name: right, do: [{grant: shield}]}]}
  - id: 7
    name: Errands
    model: pool
    pick: 1
    rerolls: 1
    tasks:
      - {id: 1, name: One errand, complete: {when: {count: match, at_least: 100}}}
      - {id: 2, name: Another errand, complete: {when: {count: match, at_least: 200}}}
