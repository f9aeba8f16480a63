# Achievements from the table, and the weekends that take turns.
catalog: ../catalog
start: 2027-03-01T20:00:00+08:00
steps:
  - expect: {5001/1: active 0/20, 5002: hidden, 5004: hidden}
  - event: {attr: battle, tags: {result: win, map: harbor}}
  - event: {attr: damage, delta: 1499}
  - expect: {5001/1: active 1/20, 5002/1: active 1/2, 5004: hidden}
  - event: {attr: damage, delta: 1500}
  - expect: {5004/1: claimable, 5004/2: active 1500/5000}

  - expect: {4003: hidden, 4004: locked}
  - at: 2027-03-05T18:00:00+08:00
  - {event: {attr: battle, tags: {result: win, map: ruins}}, times: 3}
  - expect: {4004/1: claimable, 5002/1: claimable}
  - at: 2027-03-08T18:00:00+08:00
  - expect: {4003: locked, 4004: hidden}
