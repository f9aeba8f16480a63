# Hopping across the date line pays each date once.
catalog:
  attributes: {login: {}}
  quests:
    - id: 1
      reset: day
      zone: player
      tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 1}]}}]
start: 2027-03-01T12:00:00Z
steps:
  - profile: {zone: Pacific/Kiritimati} # 2 March there
  - event: {attr: login}
  - profile: {zone: Pacific/Pago_Pago} # 1 March
  - event: {attr: login}
  - at: 2027-03-02T11:30:00Z # 2 March begins in Pago Pago
  - event: {attr: login}
  - granted: {gold: 1}
  - at: 2027-03-03T11:30:00Z
  - event: {attr: login}
  - profile: {zone: Europe/London} # also 3 March
  - event: {attr: login}
  - granted: {gold: 2}
