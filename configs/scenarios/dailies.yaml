# A day's play, a reward that is left unclaimed, and a week of logins.
catalog: ../catalog
start: 2027-03-01T10:00:00+08:00
steps:
  - {event: {attr: battle, tags: {result: win}}, times: 2}
  - event: {attr: battle, tags: {result: loss}}
  - expect: {1001/1: active 2/3, 1101/2: active 3/30, 1101/3: active 0/5}
  - event: {key: [2, 0, 1], tags: {result: win}}
  - claim: 1001/1
  - granted: {gold: 100, chest: 1}
  - expect: {1001: done, 3001/1: active 20/100}

  - wait: 1d
  - {event: {attr: battle, tags: {result: win}}, times: 3}
  - event: {attr: login}
  - expect: {1001/1: claimable, 1003/1: claimable}
  - wait: 1d
  - granted: {gold: 200, chest: 2} # the warm-up is paid; the morning gift is dropped

  - event: {attr: login}
  - wait: 2d
  - event: {attr: login}
  - expect: {1101/1: active 3/5, 1201/1: active 3/7}
