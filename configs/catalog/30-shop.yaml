quests:
  - id: 3001
    name: Arena pass
    class: pass
    area: shop
    reset: month
    tasks:
      - id: 1
        name: Free track, every 100 xp
        complete: &tier {when: {gain: xp, at_least: 100}}
        claim: {do: [{grant: gold, amount: 200}]}
        loop: &tiers {when: auto, carry: true, times: 30}
      - id: 2
        name: Premium track, every 100 xp
        complete: *tier
        claim: {when: {all: [manual, {value: premium, at_least: 1}]}, do: [{grant: gem, amount: 20}]}
        loop: *tiers

  - id: 3002
    name: Patron
    class: recharge
    area: shop
    tasks:
      - {id: 1, name: Make a first purchase, complete: {when: {count: pay, at_least: 1}}, claim: {do: [{grant: gem, amount: 60}]}}
      - {id: 2, name: Spend $50 in all, complete: {when: {gain: pay, at_least: 5000}}, claim: {do: [{grant: mount, amount: 1}]}}
      - {id: 3, name: Spend $30 at once, complete: {when: {largest: pay, at_least: 3000}}, claim: {do: [{grant: crown, amount: 1}]}}

  - id: 3003
    name: Piggy bank
    class: bank
    area: shop
    tasks:
      - id: 1
        name: Every win saves 10 gems
        complete: {when: {count: battle, where: {result: win}, at_least: 1}}
        claim: {when: auto, do: [{deposit: piggy, amount: 10}]}
        loop: {when: auto}

  - id: 3004
    name: Big spender
    class: offer
    area: shop
    audience:
      profile: {platform: [ios, android]}
      experiment: {name: big-spender, from: 0, until: 50}
      # To narrow it to a list of players that you have imported:
      # list: testers
    tasks:
      - id: 1
        name: Buy something for 1000 gold or more
        complete: {when: {count: gold, where: {delta: {at_most: -1000}}, at_least: 1}}
        claim: {do: [{grant: coupon, amount: 1}]}
