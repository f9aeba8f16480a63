# Quest 2 counts quests. Quest 3 would have, but quest 4 was done only after midnight.
catalog:
  attributes: {lap: {}, jump: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: &lap {when: {count: lap, at_least: 1}}, claim: {when: auto}}]}
    - {id: 2, reset: day, tasks: [{id: 1, complete: {when: {all: [{count: jump, at_least: 1}, {done: [1]}]}}, claim: {do: [{grant: gem}]}}]}
    - {id: 3, reset: day, tasks: [{id: 1, complete: {when: {all: [{count: lap, at_least: 1}, {done: [4]}]}}, claim: {do: [{grant: cup}]}}]}
    - {id: 4, tasks: [{id: 1, complete: {when: manual}}]}
start: 2027-03-01T22:00:00Z
steps:
  - event: {attr: jump}
  - at: 2027-03-02T01:00:00Z
  - claim: 4/1
  - event: {attr: lap, time: "2027-03-01T23:00:00Z"}
  - granted: {gem: 1}
