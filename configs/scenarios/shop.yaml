# The pass, recharge tiers and the piggy bank.
catalog: ../catalog
start: 2027-03-01T10:00:00+08:00
steps:
  - event: {attr: xp, delta: 250}
  - claim_all: {class: pass}
  - granted: {gold: 400}
  - {claim: 3001/2, error: condition_unmet}
  - event: {attr: premium}
  - claim_all: {class: pass}
  - granted: {gold: 400, gem: 40}
  - expect: {3001/1: active 50/100, 3001/2: active 50/100}

  - {event: {id: order-1, attr: pay, delta: 2999}, times: 2} # sent twice, counted once
  - expect: {3002/1: claimable, 3002/2: active 2999/5000, 3002/3: active 2999/3000, 3004: hidden}
  - event: {id: refund-1, attr: pay, delta: -2000}
  - expect: {3002/2: active 999/5000}

  - {event: {attr: battle, tags: {result: win}}, times: 9}
  - {open: piggy, error: condition_unmet}
  - event: {attr: battle, tags: {result: win}}
  - open: piggy
  - granted: {gold: 400, gem: 140}

  - at: 2027-04-01T05:00:00+08:00 # the next season has to be bought again
  - event: {attr: xp, delta: 100}
  - {claim: 3001/2, error: condition_unmet}
