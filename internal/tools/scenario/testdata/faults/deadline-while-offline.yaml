# A delayed reward, a timeout and a reset all pay a player who never returns, across a restart.
catalog:
  attributes: {order: {}, delivery: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {count: order, at_least: 1}}, claim: {when: {after: 3d}, do: [{grant: parcel, amount: 1}]}}
        - id: 2
          accept: {when: {count: order, at_least: 1}}
          complete: {when: {count: delivery, at_least: 1}}
          timeout: {when: {after: 2d}, do: [{grant: refund, amount: 1}]}
    - {id: 2, reset: day, tasks: [{id: 1, complete: {when: {count: order, at_least: 1}}, claim: {do: [{grant: stamp, amount: 1}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: order}
  - restart: {}
  - wait: 1d
  - granted: {stamp: 1}
  - at: 2027-03-03T10:02:00Z
  - granted: {stamp: 1, refund: 1}
  - restart: {}
  - at: 2027-03-04T10:02:00Z
  - granted: {stamp: 1, refund: 1, parcel: 1}
