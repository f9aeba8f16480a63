# It counts for the held task and not for the new one, and pays nothing once the held one has been completed.
catalog:
  attributes: {battle: {}}
  quests:
    - id: 1
      model: pool
      pick: 1
      hold: 3
      reset: day
      tasks:
        - &task {id: 1, complete: {when: {count: battle, at_least: 3}}, claim: {do: [{grant: token}]}}
        - {<<: *task, id: 2}
        - {<<: *task, id: 3}
start: 2027-03-01T22:00:00Z
steps:
  - event: {attr: battle}
  - at: 2027-03-02T01:00:00Z
  - event: {attr: battle}
  - event: {attr: battle, time: "2027-03-01T23:00:00Z"}
  - claim_all: {}
  - granted: {token: 1}
  - {event: {attr: battle, time: "2027-03-01T23:30:00Z"}, times: 3}
  - event: {attr: battle}
  - claim_all: {}
  - granted: {token: 1}
  - event: {attr: battle}
  - claim_all: {}
  - granted: {token: 2}
