# A later end resumes a player's own window, a week, a team and a sequence. A day that has passed does not return.
catalog:
  attributes: {a: {}, s: {}}
  quests:
    - {id: 1, window: {from_event: s, days: 1}, tasks: &t [{id: 1, complete: {when: {count: a, at_least: 1}}, claim: {do: [{grant: a}]}}, {id: 2, complete: {when: {count: a, at_least: 3}}, claim: {do: [{grant: b}]}}]}
    - {id: 2, reset: week, window: {until: 2027-03-02}, tasks: *t}
    - {id: 3, reset: day, window: {until: 2027-03-01T20:00:00Z}, tasks: *t}
    - {id: 4, model: team, window: {until: 2027-03-02}, tasks: *t}
    - {id: 5, model: sequence, window: {until: 2027-03-02}, tasks: *t}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: s}
  - event: {attr: a}
  - at: 2027-03-04T00:00:00Z
  - granted: {a: 5}
  - publish:
      attributes: {a: {}, s: {}}
      quests:
        - {id: 1, window: {from_event: s, days: 7}, tasks: *t}
        - {id: 2, reset: week, window: {until: 2027-04-02}, tasks: *t}
        - {id: 3, reset: day, window: {until: 2027-04-02}, tasks: *t}
        - {id: 4, model: team, window: {until: 2027-04-02}, tasks: *t}
        - {id: 5, model: sequence, window: {until: 2027-04-02}, tasks: *t}
  - expect: {1/1: done, 1/2: active 1/3, 2/1: done, 2/2: active 1/3, 3/1: active 0/1, 4/1: done, 4/2: active 1/3, 5/1: done, 5/2: active 0/3}
  - granted: {a: 5}
