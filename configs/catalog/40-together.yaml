quests:
  - id: 4001
    name: {en: Guild boss, de: Gildenboss}
    class: guild
    area: guild-hall
    reset: week
    model: team
    team_by: guild
    min_contribution: 1000
    tasks:
      - id: 1
        name: {en: Wound the drake, de: Verwunde den Drachen}
        complete: {when: {gain: damage, at_least: 50000}}
        claim: {do: [{grant: guild-coin, amount: 20}]}
      - id: 2
        name: {en: Slay the drake, de: Erlege den Drachen}
        complete: {when: {gain: damage, at_least: 100000}}
        claim: {do: [{grant: drake-scale, amount: 1}]}

  - id: 4002
    name: {en: Lantern festival, de: Laternenfest}
    class: event
    area: lobby
    model: team
    # A real festival lasts days. This one runs on, so that the sample is always open.
    window: {from: 2025-01-01T05:00:00, until: 2099-01-01T05:00:00, claim_until: 2099-01-08T05:00:00}
    tasks:
      - id: 1
        name: {en: Light 10000 lanterns with the whole server, de: Entzünde 10000 Laternen mit dem ganzen Server}
        complete: {when: {gain: lantern, at_least: 10000}}
        claim: {do: [{grant: firework, amount: 5}]}

  # Two weekends take turns. Each is announced as the other's claims end.
  - each:
      - {id: 4003, map: dunes, first: "2025-01-03T18:00:00", en: Weekend in the dunes, de: Wochenende in den Dünen}
      - {id: 4004, map: ruins, first: "2025-01-10T18:00:00", en: Weekend in the ruins, de: Wochenende in den Ruinen}
    id: ${id}
    name: {en: "${en}", de: "${de}"}
    class: event
    area: lobby
    window: {from: "${first}", every: 14d, lasts: 2d, claim_for: 1d, preview: 4d}
    tasks:
      - id: 1
        name: {en: Win three battles there, de: Gewinne dort drei Kämpfe}
        complete: {when: {count: battle, where: {result: win, map: "${map}"}, at_least: 3}}
        claim: {do: [{grant: cup, amount: 1}, {emit: xp, delta: 50}]}
