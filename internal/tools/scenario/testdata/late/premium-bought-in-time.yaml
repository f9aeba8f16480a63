# A purchase from before claims ended meets the claim condition. One from afterwards does not.
catalog:
  attributes: {xp: {}, premium: {}}
  quests:
    - id: 1
      window: {until: 2027-04-01T00:00:00Z, claim_until: 2027-04-05T00:00:00Z}
      tasks:
        - id: 1
          complete: {when: {gain: xp, at_least: 10}}
          claim: {when: {all: [manual, {value: premium, at_least: 1}]}, do: [{grant: skin}]}
start: 2027-03-31T10:00:00Z
steps:
  - event: {attr: xp, delta: 10}
  - {player: p2, event: {attr: xp, delta: 10}}
  - {player: p3, event: {attr: xp, delta: 10}}
  - at: 2027-04-05T02:00:00Z
  - expect: {1/1: expired}
  - event: {attr: premium, value: 1, time: 2027-04-04T23:59:00Z}
  - granted: {skin: 1}
  - {player: p2, event: {attr: premium, value: 1}}
  - {player: p2, event: {attr: xp, time: 2027-04-04T23:59:00Z}}
  - {player: p2, granted: {}}
  - at: 2027-04-06T00:01:00Z
  - {player: p3, event: {attr: premium, value: 1, time: 2027-04-04T23:59:00Z}}
  - {player: p3, granted: {}}
