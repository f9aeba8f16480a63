quests:
  - id: 2001
    name: {en: First steps, de: Erste Schritte}
    class: story
    area: academy
    model: sequence
    tasks:
      - id: 1
        name: {en: Fight a battle, de: Bestreite einen Kampf}
        complete: {when: {count: battle, at_least: 1}}
        claim: {when: auto, do: [{set: chapter, to: 2}]}
      - id: 2
        name: {en: Reach level 5, de: Erreiche Stufe 5}
        complete: {when: {value: level, at_least: 5}}
        claim: {when: auto, do: [{set: chapter, to: 3}]}
      - id: 3
        name: {en: Win a battle and choose a weapon, de: Gewinne einen Kampf und wähle eine Waffe}
        complete: {when: {count: battle, where: {result: win}, at_least: 1}}
        claim:
          options:
            - {name: sword, do: [{grant: sword, amount: 1}]}
            - {name: bow, do: [{grant: bow, amount: 1}]}
    finish: {do: [{message: graduated}]}

  - id: 2002
    name: {en: Warrior or merchant, de: Krieger oder Händler}
    class: story
    area: academy
    requires: [2001]
    model: race
    tasks:
      - id: 1
        name: {en: Reach a score of 1500, de: Erreiche 1500 Punkte}
        complete: {when: {value: score, at_least: 1500}}
        claim: {do: [{grant: title-warrior, amount: 1}]}
      - id: 2
        name: {en: Earn 10000 gold, de: Verdiene 10000 Gold}
        complete: {when: {gain: gold, at_least: 10000}}
        claim: {do: [{grant: title-merchant, amount: 1}]}

  - id: 2003
    name: {en: The hourglass trial, de: Die Sanduhrprüfung}
    class: challenge
    area: tavern
    requires_any: [2001, 2101]
    reset: day
    tasks:
      - id: 1
        name:
          en: Within an hour, win twice and earn or spend 300 gold
          de: Gewinne in einer Stunde zweimal und verdiene oder zahle 300 Gold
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

  # Two factions make an offer at level 10. Taking one closes the other.
  - id: 2004
    name: {en: The Ember Guard, de: Die Glutwache}
    class: story
    area: academy
    unlock: &recruit {all: [{completed: [2001]}, {value: level, at_least: 10}]}
    tasks:
      - id: 1
        name: {en: Win twice in the ruins and join the Guard, de: Gewinne zweimal in den Ruinen und tritt der Wache bei}
        complete: {when: {count: battle, where: {result: win, map: ruins}, at_least: 2}}
        claim: {when: {all: [manual, {not: {done: [2005]}}]}, do: [{grant: guard-badge, amount: 1}]}
        abandon: {when: {done: [2005]}}

  - id: 2005
    name: {en: The Dune Runners, de: Die Dünenläufer}
    class: story
    area: academy
    unlock: *recruit
    tasks:
      - id: 1
        name:
          en: Win twice in the dunes and join the Runners
          de: Gewinne zweimal in den Dünen und tritt den Läufern bei
        complete: {when: {count: battle, where: {result: win, map: dunes}, at_least: 2}}
        claim: {when: {all: [manual, {not: {done: [2004]}}]}, do: [{grant: runner-badge, amount: 1}]}
        abandon: {when: {done: [2004]}}

  - id: 2101
    name: {en: Welcome week, de: Willkommenswoche}
    class: event
    area: lobby
    window: {from_event: signup, days: 7, claim_days: 1}
    tasks:
      - id: 1
        name: {en: Sign up, de: Registriere dich}
        complete: {when: {count: signup, at_least: 1}}
        claim: {do: [{grant: gold, amount: 500}]}
      - id: 2
        name: {en: Come back on day 2, de: Komm an Tag 2 wieder}
        opens_day: 2
        complete: &login {when: {count: login, at_least: 1}}
        claim: {do: [{grant: potion, amount: 3}]}
      - id: 3
        name: {en: Come back on day 7, de: Komm an Tag 7 wieder}
        opens_day: 7
        complete: *login
        claim: {do: [{grant: hero, amount: 1}]}

  - id: 2102
    name: {en: Welcome back, de: Willkommen zurück}
    class: event
    area: lobby
    window: {from_event: login, after_gap: 7d, days: 3, repeat: true}
    tasks:
      - id: 1
        name: {en: Return after a week away, de: Kehre nach einer Woche zurück}
        complete: *login
        claim: {do: [{grant: potion, amount: 5}]}
