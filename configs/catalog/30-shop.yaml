quests:
  - id: 3001
    name: {en: Arena pass, de: Arenapass}
    class: pass
    area: shop
    window: {from: 2025-01-01T05:00:00, every: month} # each month is a season
    tasks:
      - id: 1
        name: {en: "Free track, every 100 xp", de: "Gratispfad, alle 100 EP"}
        complete: &tier {when: {gain: xp, at_least: 100}}
        claim: {do: [{grant: gold, amount: 200}]}
        loop: &tiers {when: auto, carry: true, times: 30}
      - id: 2
        name: {en: "Premium track, every 100 xp", de: "Premiumpfad, alle 100 EP"}
        complete: *tier
        claim: {when: {all: [manual, {task_done: [100]}]}, do: [{grant: gem, amount: 20}]}
        loop: *tiers
      - id: 100
        name: {en: Buy this season's premium track, de: Kaufe den Premiumpfad dieser Saison}
        complete: {when: {count: premium, at_least: 1}}
        claim: {when: auto}

  - id: 3002
    name: {en: Patron, de: Gönner}
    class: recharge
    area: shop
    tasks:
      - id: 1
        name: {en: Make a first purchase, de: Tätige deinen ersten Kauf}
        complete: {when: {count: pay, where: {delta: {at_least: 1}}, at_least: 1}}
        claim: {do: [{grant: gem, amount: 60}]}
      - id: 2
        name: {en: Spend $50 in all, de: Gib insgesamt 50 $ aus}
        complete: {when: {sum: pay, at_least: 5000}}
        claim: {do: [{grant: mount, amount: 1}]}
      - id: 3
        name: {en: Spend $30 at once, de: Gib 30 $ auf einmal aus}
        complete: {when: {largest: pay, at_least: 3000}}
        claim: {do: [{grant: crown, amount: 1}]}

  - id: 3003
    name: {en: Piggy bank, de: Sparschwein}
    class: bank
    area: shop
    tasks:
      - id: 1
        name: {en: Every win saves 10 gems, de: Jeder Sieg spart 10 Edelsteine}
        complete: {when: {count: battle, where: {result: win}, at_least: 1}}
        claim: {when: auto, do: [{deposit: piggy, amount: 10}]}
        loop: {when: auto}

  - id: 3004
    name: {en: Big spender, de: Großeinkauf}
    class: offer
    area: shop
    audience:
      profile: {platform: [ios, android]}
      experiment: {name: big-spender, from: 0, until: 50}
      # To narrow it to a list of players that you have imported:
      # list: testers
    tasks:
      - id: 1
        name: {en: Buy something for 1000 gold or more, de: Kaufe etwas für mindestens 1000 Gold}
        complete: {when: {count: gold, where: {delta: {at_most: -1000}}, at_least: 1}}
        claim: {do: [{grant: coupon, amount: 1}]}
