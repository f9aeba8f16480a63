# An added timeout counts from the publish, and the time for which a window was closed does not count.
catalog:
  attributes: {kill: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: &kills {when: {count: kill, at_least: 9}}, abandon: {when: {after: 30d}}}]}
    - {id: 2, window: {until: 2027-03-01T12:00:00Z}, tasks: [&timed {id: 1, complete: *kills, timeout: {when: {after: 5h}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: kill}
  - wait: 1d
  - expect: {2/1: expired}
  - publish:
      attributes: {kill: {}}
      quests:
        - {id: 1, tasks: [{id: 1, complete: *kills, timeout: {when: {after: 4h}}, abandon: {when: {after: 30d}}}]}
        - {id: 2, window: {until: 2027-04-01T00:00:00Z}, tasks: [*timed]}
  - wait: 179m
  - expect: {1/1: active 1/9, 2/1: active 1/9}
  - wait: 1m
  - expect: {1/1: active 1/9, 2/1: expired}
  - wait: 1h
  - expect: {1/1: expired}
