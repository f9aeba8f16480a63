quests:
  - id: 1001
    name: {en: Daily warm-up, de: Tägliches Aufwärmen}
    class: daily
    area: lobby
    reset: day
    meta: {icon: sun}
    tasks:
      - id: 1
        name: {en: Win three battles, de: Gewinne drei Kämpfe}
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {when: manual, do: [{grant: gold, amount: 100}, {emit: xp, delta: 20}]}
    finish: {do: [{grant: chest, amount: 1}]}

  - id: 1002
    name: {en: Bounty board, de: Auftragsbrett}
    class: daily
    area: tavern
    reset: day
    model: pool
    pick: 2
    hold: 3 # unfinished bounties stay
    rerolls: 1
    tasks:
      - id: 1
        name: {en: Fight five ranked battles, de: Bestreite fünf Ranglistenkämpfe}
        weight: 3
        complete: {when: {count: battle, where: {mode: ranked}, at_least: 5}}
        claim: &bounty {do: [{grant: token, amount: {by: level, steps: {0: 1, 20: 2}}}]}
      - id: 2
        name: {en: Fight twice in the dunes or the ruins, de: Kämpfe zweimal in den Dünen oder Ruinen}
        weight: 2
        complete: {when: {count: battle, where: {map: [dunes, ruins]}, at_least: 2}}
        claim: *bounty
      - id: 3
        name: {en: Spend 500 gold, de: Gib 500 Gold aus}
        complete: {when: {spend: gold, at_least: 500}}
        claim: *bounty
      - id: 4
        name: {en: Earn 1000 gold, de: Verdiene 1000 Gold}
        complete: {when: {gain: gold, at_least: 1000}}
        claim: *bounty
      - id: 5
        name: {en: Fight on three maps, de: Kämpfe auf drei Karten}
        complete: {when: {distinct: battle, tag: map, at_least: 3}}
        claim: *bounty

  - id: 1003
    name: {en: Morning gift, de: Morgengeschenk}
    class: daily
    area: lobby
    reset: day
    zone: player
    unclaimed: drop
    tasks:
      - id: 1
        name: {en: Log in, de: Melde dich an}
        complete: {when: {count: login, at_least: 1}}
        claim:
          do:
            - random:
                - {weight: 9, do: [{grant: potion, amount: 1}]}
                - {weight: 1, do: [{grant: potion, amount: 5}, {message: lucky-morning}]}

  - id: 1101
    name: {en: A week in the arena, de: Eine Woche in der Arena}
    class: weekly
    area: lobby
    reset: week
    need: 2
    tasks:
      - id: 1
        name: {en: Log in on five days, de: Melde dich an fünf Tagen an}
        complete: {when: {days: login, at_least: 5}}
        claim: &weekly {do: [{emit: xp, delta: 100}]}
      - id: 2
        name: {en: Fight 30 battles (ten a day count), de: Bestreite 30 Kämpfe (zehn pro Tag zählen)}
        complete: {when: {count: battle, max_per_day: 10, at_least: 30}}
        claim: *weekly
      - id: 3
        name: {en: Win five in a row, de: Gewinne fünfmal in Folge}
        complete: {when: {count: battle, where: {result: win}, reset_on: {attr: battle, where: {result: loss}}, at_least: 5}}
        claim: *weekly
    finish: {do: [{grant: chest, amount: 3}]}

  - id: 1201
    name: {en: Faithful, de: Treue Seele}
    class: streak
    area: lobby
    tasks:
      - id: 1
        name:
          en: Log in seven days running (one day off is forgiven)
          de: Melde dich sieben Tage in Folge an (ein Tag Pause ist erlaubt)
        complete: {when: {streak: login, grace: 1, at_least: 7}}
        claim: {do: [{grant: gem, amount: 50}]}
        loop: {when: auto}
