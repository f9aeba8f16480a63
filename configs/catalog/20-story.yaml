quests:
  - id: 2001
    name: First steps
    class: story
    area: academy
    model: sequence
    tasks:
      - {id: 1, name: Fight a battle, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{set: chapter, to: 2}]}}
      - {id: 2, name: Reach level 5, complete: {when: {value: level, at_least: 5}}, claim: {when: auto, do: [{set: chapter, to: 3}]}}
      - id: 3
        name: Win a battle and choose a weapon
        complete: {when: {count: battle, where: {result: win}, at_least: 1}}
        claim:
          options:
            - {name: sword, do: [{grant: sword, amount: 1}]}
            - {name: bow, do: [{grant: bow, amount: 1}]}
    finish: {do: [{message: graduated}]}

  - id: 2002
    name: Warrior or merchant
    class: story
    area: academy
    requires: [2001]
    model: race
    tasks:
      - {id: 1, name: Reach a score of 1500, complete: {when: {value: score, at_least: 1500}}, claim: {do: [{grant: title-warrior, amount: 1}]}}
      - {id: 2, name: Earn 10000 gold, complete: {when: {gain: gold, at_least: 10000}}, claim: {do: [{grant: title-merchant, amount: 1}]}}

  - id: 2003
    name: The hourglass trial
    class: challenge
    area: tavern
    requires_any: [2001, 2101]
    reset: day
    tasks:
      - id: 1
        name: Within an hour, win twice and earn or spend 300 gold
        accept: {when: manual}
        complete:
          when:
            all:
              - {count: battle, where: {result: win}, at_least: 2}
              - any: [{gain: gold, at_least: 300}, {spend: gold, at_least: 300}]
        claim: {do: [{grant: gem, amount: 10}]}
        timeout: {when: {after: 1h}, do: [{message: trial-failed}]}
        abandon: {when: manual}
        loop: {when: {after: 10m}, times: 3}

  - id: 2101
    name: Welcome week
    class: event
    area: lobby
    window: {from_event: signup, days: 7, claim_days: 1}
    tasks:
      - {id: 1, name: Sign up, complete: {when: {count: signup, at_least: 1}}, claim: {do: [{grant: gold, amount: 500}]}}
      - {id: 2, name: Come back on day 2, opens_day: 2, complete: &login {when: {count: login, at_least: 1}}, claim: {do: [{grant: potion, amount: 3}]}}
      - {id: 3, name: Come back on day 7, opens_day: 7, complete: *login, claim: {do: [{grant: hero, amount: 1}]}}
