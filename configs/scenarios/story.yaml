# A new player goes through the academy, picks a path and takes the trial.
catalog: ../catalog
start: 2027-03-01T10:00:00+08:00
steps:
  - expect: {2001/2: locked, 2002: locked, 2003: locked, 2101: hidden}
  - event: {attr: signup}
  - expect: {2101/1: claimable, 2101/2: locked}
  - event: {attr: level, value: 6}
  - event: {attr: battle, tags: {result: loss}}
  - data: {2001: {chapter: 3}}
  - event: {attr: battle, tags: {result: win}}
  - {claim: 2001/3, option: bow}
  - messages: {graduated: 1}

  - event: {attr: score, value: 1600}
  - claim: 2002/1
  - expect: {2002: done, 2002/2: abandoned}

  - accept: 2003/1
  - wait: 62m
  - messages: {graduated: 1, trial-failed: 1}
  - wait: 10m
  - accept: 2003/1
  - {event: {attr: battle, tags: {result: win}}, times: 2}
  - expect: {2003/1: active 1/2}
  - event: {attr: gold, delta: -300}
  - claim: 2003/1
  - granted: {bow: 1, title-warrior: 1, gem: 10}

  - expect: {2004: locked, 2005: locked}
  - event: {attr: level, value: 10}
  - {event: {attr: battle, tags: {result: win, map: dunes}}, times: 2}
  - claim: 2005/1
  - expect: {2005: done, 2004/1: abandoned}

  - event: {attr: login}
  - expect: {2102: hidden}
  - wait: 7d
  - event: {attr: login}
  - expect: {2102/1: claimable}
