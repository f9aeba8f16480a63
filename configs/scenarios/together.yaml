# The guild boss pays those who did their share; the festival is shared by everyone.
catalog: ../catalog
start: 2027-03-01T10:00:00+08:00
steps:
  - expect: {4001: hidden}
  - {player: ana, profile: {guild: owls}}
  - {player: bo, profile: {guild: owls}}
  - {player: ana, event: {attr: damage, delta: 49500}}
  - {player: bo, event: {attr: damage, delta: 500}}
  - {player: ana, expect: {4001/1: claimable, 4001/2: active 50000/100000}}
  - {player: bo, claim: 4001/1, error: wrong_state}

  - {player: ana, event: {attr: lantern, delta: 9999}}
  - {player: cy, event: {attr: lantern}}
  - {player: cy, claim: 4002/1}
  - {player: cy, granted: {firework: 5}}

  - wait: 7d
  - {player: ana, granted: {guild-coin: 20}}
  - {player: bo, granted: {}}
