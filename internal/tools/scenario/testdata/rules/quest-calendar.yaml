# A quest may override the calendar, and `zone: player` falls back on the catalog's.
catalog:
  zone: Asia/Tokyo
  attributes: {raid: {}}
  quests:
    - {id: 1, reset: day, zone: player, tasks: [&raid {id: 1, complete: {when: {count: raid, at_least: 9}}}]}
    - {id: 2, reset: day, zone: UTC, day_starts: "16:00", tasks: [*raid]}
    - {id: 3, reset: week, week_starts: tuesday, tasks: [*raid]}
    - {id: 4, reset: week, tasks: [*raid]}
start: 2027-03-01T14:00:00Z # a Monday, 23:00 in Tokyo
steps:
  - event: {attr: raid}
  - wait: 1h
  - expect: {1/1: active 0/9, 2/1: active 1/9, 3/1: active 0/9, 4/1: active 1/9}
  - wait: 1h
  - expect: {2/1: active 0/9}
