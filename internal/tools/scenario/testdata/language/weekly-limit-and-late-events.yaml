catalog:
  attributes: {win: {}}
  quests: [{id: 1, tasks: [{id: 1, complete: {when: {gain: win, of: stars, max_per_week: 5, at_least: 50}}}]}]
start: 2027-03-07T20:00:00Z
steps:
  - event: {attr: win, tags: {stars: 3}}
  - at: 2027-03-08T02:00:00Z
  - event: {attr: win, tags: {stars: 9}}
  - event: {attr: win, tags: {stars: 9}, time: "2027-03-07T23:00:00Z"}
  - expect: {1/1: active 10/50}
  - at: 2027-03-15T02:00:00Z
  - event: {attr: win, tags: {stars: 1.5}}
  - event: {attr: win, tags: {stars: "2"}}
  - event: {attr: win, tags: {stars: 1}}
  - expect: {1/1: active 11/50}
