# The player must name an option that exists; a claim made for the player takes the first.
catalog:
  attributes: {duel: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - id: 1
          complete: {when: {count: duel, at_least: 1}}
          claim:
            do: [{grant: gold, amount: 1}, {set: weapon, to: none}]
            options:
              - {name: sword, do: [{grant: sword, amount: 1}]}
              - {name: bow, do: [{grant: bow, amount: 1}, {set: weapon, to: bow}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: duel}
  - {claim: 1/1, option: axe, error: invalid_request}
  - {claim: 1/1, option: bow}
  - data: {1: {weapon: bow}}
  - wait: 1d
  - event: {attr: duel}
  - wait: 1d
  - granted: {gold: 2, bow: 1, sword: 1}
