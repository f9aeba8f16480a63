# A publish that creates a deadline, or brings one forward, reaches a player who is away.
catalog:
  attributes: {seed: {}}
  quests:
    - {id: 1, tasks: [{id: 1, complete: &seed {when: {count: seed, at_least: 1}}, claim: {when: {after: 30d}, do: &wheat [{grant: wheat, amount: 1}]}}]}
    - {id: 2, tasks: [&hat {id: 1, complete: *seed, claim: {do: [{grant: hat, amount: 1}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: seed}
  - publish:
      attributes: {seed: {}}
      quests:
        - {id: 1, tasks: [{id: 1, complete: *seed, claim: {when: {after: 1h}, do: *wheat}}]}
        - {id: 2, window: {until: 2027-03-01T12:00:00Z}, tasks: [*hat]}
  - wait: 62m
  - granted: {wheat: 1}
  - wait: 1h
  - granted: {wheat: 1, hat: 1}
