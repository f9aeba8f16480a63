# Each pair of publishes comes before the members are visited. They are judged on every goal that stood meanwhile.
catalog:
  attributes: {hit: {}}
  quests:
    - {id: 1, model: team, min_contribution: 2, tasks: &five [{id: 1, complete: {when: {count: hit, at_least: 5}}, claim: {do: [{grant: gold}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - {player: p1, event: {attr: hit}}
  - {player: p2, event: {attr: hit}, times: 2}
  - publish:
      attributes: {hit: {}}
      quests: [{id: 1, model: team, tasks: &three [{id: 1, complete: {when: {count: hit, at_least: 3}}, claim: {do: [{grant: gold}]}}]}]
  - publish:
      attributes: {hit: {}}
      quests: [{id: 1, model: team, min_contribution: 2, tasks: *five}]
  - {player: p3, event: {attr: hit}}
  - {player: p1, expect: {1/1: claimable}}
  - {player: p2, expect: {1/1: claimable}}
  - {player: p3, expect: {1/1: active 4/5}}

  # Raised twice, and reached in between.
  - publish: {attributes: {hit: {}}, quests: [{id: 2, model: team, tasks: *three}]}
  - {player: p1, event: {attr: hit}}
  - publish: {attributes: {hit: {}}, quests: [{id: 2, model: team, tasks: *five}]}
  - {player: p2, event: {attr: hit}, times: 4}
  - publish: {attributes: {hit: {}}, quests: [{id: 2, model: team, tasks: &nine [{id: 1, complete: {when: {count: hit, at_least: 9}}}]}]}
  - {player: p1, expect: {2/1: claimable}}

  # The lower goal is passed only once it no longer stands.
  - publish: {attributes: {hit: {}}, quests: [{id: 3, model: team, tasks: *five}]}
  - {player: p1, event: {attr: hit}}
  - publish: {attributes: {hit: {}}, quests: [{id: 3, model: team, tasks: *three}]}
  - publish: {attributes: {hit: {}}, quests: [{id: 3, model: team, tasks: *nine}]}
  - {player: p2, event: {attr: hit}, times: 5}
  - {player: p1, expect: {3/1: active 6/9}}
