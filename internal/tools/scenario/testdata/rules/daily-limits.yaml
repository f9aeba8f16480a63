# `max_per_day` and `reset_on` work on sums, and a late event counts for its own day.
catalog:
  attributes: {gold: {}, death: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {gain: gold, max_per_day: 50, at_least: 500}}}
        - {id: 2, complete: {when: {spend: gold, max_per_day: 20, at_least: 500}}}
        - {id: 3, complete: {when: {gain: gold, reset_on: {attr: death}, at_least: 500}}}
        - {id: 4, complete: {when: {days: gold, at_least: 9}}}
start: 2027-03-01T10:00:00Z
steps:
  - {event: {attr: gold, delta: 30}, times: 2}
  - event: {attr: gold, delta: -25}
  - event: {attr: death}
  - wait: 2d
  - event: {attr: gold, delta: 10}
  - event: {attr: gold, delta: 5, time: 2027-03-02T10:00:00Z}
  - expect: {1/1: active 65/500, 1/2: active 20/500, 1/4: active 3/9}
  - expect: {1/3: active 15/500}
  # The limit remembers only the day before its latest.
  - event: {attr: gold, delta: 100, time: 2027-03-02T11:00:00Z}
  - event: {attr: gold, delta: 5, time: 2027-02-28T10:00:00Z}
  - expect: {1/1: active 110/500, 1/4: active 4/9}
