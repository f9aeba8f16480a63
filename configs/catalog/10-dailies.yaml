quests:
  - id: 1001
    name: Daily warm-up
    class: daily
    area: lobby
    reset: day
    meta: {icon: sun}
    tasks:
      - id: 1
        name: Win three battles
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {when: manual, do: [{grant: gold, amount: 100}, {emit: xp, delta: 20}]}
    finish: {do: [{grant: chest, amount: 1}]}

  - id: 1002
    name: Bounty board
    class: daily
    area: tavern
    reset: day
    model: pool
    pick: 2
    rerolls: 1
    tasks:
      - id: 1
        name: Fight five ranked battles
        weight: 3
        complete: {when: {count: battle, where: {mode: ranked}, at_least: 5}}
        claim: &bounty {do: [{grant: token, amount: 1}]}
      - id: 2
        name: Fight twice in the dunes or the ruins
        weight: 2
        complete: {when: {count: battle, where: {map: [dunes, ruins]}, at_least: 2}}
        claim: *bounty
      - {id: 3, name: Spend 500 gold, complete: {when: {spend: gold, at_least: 500}}, claim: *bounty}
      - {id: 4, name: Earn 1000 gold, complete: {when: {gain: gold, at_least: 1000}}, claim: *bounty}

  - id: 1003
    name: Morning gift
    class: daily
    area: lobby
    reset: day
    zone: player
    unclaimed: drop
    tasks:
      - id: 1
        name: Log in
        complete: {when: {count: login, at_least: 1}}
        claim:
          do:
            - random:
                - {weight: 9, do: [{grant: potion, amount: 1}]}
                - {weight: 1, do: [{grant: potion, amount: 5}, {message: lucky-morning}]}

  - id: 1101
    name: A week in the arena
    class: weekly
    area: lobby
    reset: week
    need: 2
    tasks:
      - {id: 1, name: Log in on five days, complete: {when: {days: login, at_least: 5}}, claim: &weekly {do: [{emit: xp, delta: 100}]}}
      - {id: 2, name: Fight 30 battles (ten a day count), complete: {when: {count: battle, max_per_day: 10, at_least: 30}}, claim: *weekly}
      - id: 3
        name: Win five in a row
        complete: {when: {count: battle, where: {result: win}, reset_on: {attr: battle, where: {result: loss}}, at_least: 5}}
        claim: *weekly
    finish: {do: [{grant: chest, amount: 3}]}

  - id: 1201
    name: Faithful
    class: streak
    area: lobby
    tasks:
      - id: 1
        name: Log in seven days running (one day off is forgiven)
        complete: {when: {streak: login, grace: 1, at_least: 7}}
        claim: {do: [{grant: gem, amount: 50}]}
        loop: {when: auto}
