# Every part of an audience must hold. In experiment "banner", each player is in exactly one half.
catalog:
  attributes: {login: {}}
  quests:
    - {id: 1, audience: {list: vip, profile: {platform: ios}}, tasks: [{id: 1, complete: &login {when: {count: login, at_least: 2}}}]}
    - id: 2
      audience: {experiment: {name: banner, from: 0, until: 50}}
      tasks: [&paid {id: 1, complete: *login, claim: {when: auto, do: [{grant: gem, amount: 1}]}}]
    - {id: 3, audience: {experiment: {name: banner, from: 50, until: 100}}, tasks: [*paid]}
start: 2027-03-01T10:00:00Z
steps:
  - profile: {platform: ios}
  - event: {attr: login}
  - expect: {1: hidden}
  - list: {vip: [p1, 42]}
  - event: {attr: login}
  - expect: {1/1: active 1/2}
  - granted: {gem: 1}
  - {player: 42, event: {attr: login}, times: 2}
  - {player: 42, expect: {1: hidden}}
  - {player: "42", granted: {gem: 1}}
  - list: {vip: []}
  - expect: {1: hidden}
