language: en
attributes:
  win: {}
  loss: {}
  gold: {}
  level: {remember: true}
  premium: {remember: true}
boxes:
  piggy: {item: gem, cap: 500, opens_from: 10}
quests:
  - id: 1
    name: {en: Warm-up, de: Aufwärmen}
    class: daily
    area: arena
    reset: month
    meta: {icon: sun, seed: 9007199254740993}
    tasks:
      - id: 1
        name: {en: Win twice, de: Gewinne zweimal}
        complete: {when: {count: win, at_least: 2}}
        claim: {do: [{grant: gold, amount: 100}]}
      - id: 2
        name: Win and lose
        complete: {when: {all: [{count: win, at_least: 3, name: Wins}, {count: loss, at_least: 1, name: Losses}]}}
        claim: {options: [{name: sword, do: [{grant: sword, amount: 1}]}, {name: bow, do: [{grant: bow, amount: 1}]}]}
  - id: 2
    name: Secret
    class: story
    show: unlocked
    unlock: {value: level, at_least: 5}
    tasks:
      - id: 1
        accept: {when: manual}
        complete: {when: {count: loss, at_least: 9}}
        abandon: {when: manual}
  - id: 3
    name: Pass
    class: pass
    tasks:
      - id: 1
        complete: {when: {count: win, at_least: 1}}
        claim: {do: [{grant: token, amount: 1}]}
        loop: {when: auto, carry: true}
      - id: 2
        complete: {when: {count: win, at_least: 1}}
        claim: {when: {all: [manual, {value: premium, at_least: 1}]}, do: [{grant: gem, amount: 20}]}
  - id: 4
    name: Hoard
    class: bank
    tasks:
      - id: 1
        complete: {when: {gain: gold, at_least: 9007199254740995}}
        claim: {do: [{grant: dust, amount: 9007199254740993}]}
      - id: 2
        complete: {when: {count: loss, at_least: 1}}
        claim: {when: auto, do: [{deposit: piggy, amount: 10}]}
  - id: 5
    name: Veteran
    class: story
    tasks:
      - {id: 1, complete: {when: {count: win, at_least: 1000000}}}
      - {id: 2, complete: {when: {value: level, at_least: 1000000}}}
  - id: 6
    name: Bounties
    class: bounty
    model: pool
    pick: 1
    rerolls: 1
    reset: month
    tasks:
      - {id: 1, name: Lose a lot, complete: {when: {count: loss, at_least: 50}}}
      - {id: 2, name: Lose even more, complete: {when: {count: loss, at_least: 60}}}
