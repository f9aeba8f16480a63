# `times` counts a period's runs however they ended; `finish` pays once a period while loops go on.
catalog:
  attributes: {wolf: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - id: 1
          complete: {when: {count: wolf, at_least: 1}}
          claim: {when: auto, do: [{grant: pelt, amount: 1}]}
          abandon: {when: manual}
          loop: {when: auto, times: 3}
      finish: {do: [{grant: chest, amount: 1}]}
start: 2027-03-01T10:00:00Z
steps:
  - abandon: 1/1
  - {event: {attr: wolf}, times: 5}
  - granted: {pelt: 2, chest: 1}
  - wait: 1d
  - {event: {attr: wolf}, times: 5}
  - granted: {pelt: 5, chest: 2}
