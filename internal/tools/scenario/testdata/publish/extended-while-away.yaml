# A later publish must not find the player still under the old end: their day would not reset, and their wait would stop.
catalog:
  attributes: {win: {}}
  quests:
    - {id: 1, reset: day, window: {until: 2027-03-02}, tasks: &daily [{id: 1, complete: {when: {count: win, at_least: 2}}, claim: {do: [{grant: gold}]}}]}
    - {id: 2, window: {until: 2027-03-02}, tasks: &wait [{id: 1, complete: {when: {after: 10d}}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: win}
  - expect: {2/1: active}
  - publish:
      attributes: {win: {}}
      quests:
        - &one {id: 1, reset: day, window: {until: 2027-03-10}, tasks: *daily}
        - &two {id: 2, window: {until: 2027-04-01}, tasks: *wait}
  - at: 2027-03-10T01:00:00Z
  - publish: {attributes: {win: {}}, quests: [*one, *two, {id: 3, requires: [1], tasks: *daily}]}
  - event: {attr: win, time: 2027-03-09T23:30:00Z}
  - granted: {}
  - event: {attr: win, time: 2027-03-09T23:30:00Z}
  - granted: {gold: 1}
  - at: 2027-03-11T10:01:00Z
  - expect: {2/1: claimable}
