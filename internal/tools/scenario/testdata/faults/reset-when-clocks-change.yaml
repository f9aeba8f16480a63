# In Berlin 02:30 is skipped in March and comes twice in October. Each day turns exactly once.
catalog:
  zone: Europe/Berlin
  day_starts: "02:30"
  attributes: {login: {}}
  quests:
    - {id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 1}]}}]}
start: 2027-03-27T12:00:00+01:00
steps:
  - event: {attr: login}
  - at: 2027-03-28T01:59:59+01:00
  - expect: {1/1: done}
  - at: 2027-03-28T03:00:00+02:00
  - event: {attr: login}
  - granted: {gold: 2}
  - at: 2027-03-28T03:31:00+02:00
  - event: {attr: login}
  - granted: {gold: 2}
  - at: 2027-10-31T02:29:59+02:00
  - event: {attr: login}
  - at: 2027-10-31T02:30:00+02:00
  - event: {attr: login}
  - granted: {gold: 4}
  - at: 2027-10-31T02:00:00+01:00
  - event: {attr: login}
  - at: 2027-10-31T02:30:00+01:00
  - event: {attr: login}
  - granted: {gold: 4}
