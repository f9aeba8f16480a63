# p1's last login is on record before the quest exists. p2 has none, and p3's is from before a time with no records.
catalog:
  attributes: {login: {remember: true}}
  quests: []
steps:
  - event: {attr: login}
  - {event: {attr: login}, player: p3}
  - wait: 20d
  - publish: &comeback
      attributes: {login: {}}
      quests: [{id: 1, window: {from_event: login, after_gap: 14d, days: 3}, tasks: [{id: 1, complete: {when: {count: login, at_least: 2}}}]}]
  - event: {attr: login}
  - {event: {attr: login}, player: p2}
  - expect: {1/1: active 1/2}
  - {expect: {1: hidden}, player: p2}
  - publish: {attributes: {login: {}}, quests: []}
  - wait: 20d
  - {event: {attr: login}, player: p3}
  - rollback: 2
  - {event: {attr: login}, player: p3}
  - {expect: {1: hidden}, player: p3}
