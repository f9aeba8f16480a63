quests:
  - id: 4001
    name: Guild boss
    class: guild
    area: guild-hall
    reset: week
    model: team
    team_by: guild
    min_contribution: 1000
    tasks:
      - {id: 1, name: Wound the drake, complete: {when: {gain: damage, at_least: 50000}}, claim: {do: [{grant: guild-coin, amount: 20}]}}
      - {id: 2, name: Slay the drake, complete: {when: {gain: damage, at_least: 100000}}, claim: {do: [{grant: drake-scale, amount: 1}]}}

  - id: 4002
    name: Lantern festival
    class: event
    area: lobby
    model: team
    # A real festival lasts days. This one runs on, so that the sample is always open.
    window: {from: 2025-01-01T05:00:00, until: 2099-01-01T05:00:00, claim_until: 2099-01-08T05:00:00}
    tasks:
      - id: 1
        name: Light 10000 lanterns with the whole server
        complete: {when: {gain: lantern, at_least: 10000}}
        claim: {do: [{grant: firework, amount: 5}]}
