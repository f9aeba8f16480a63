# A request needs the right state, and a rule that is manual.
catalog:
  attributes: {wolf: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, accept: {when: {count: wolf, at_least: 2}}, complete: {when: {count: wolf, at_least: 3}}}
        - {id: 2, complete: {when: {count: wolf, at_least: 1}}, claim: {when: {after: 1h}}}
start: 2027-03-01T10:00:00Z
steps:
  - {accept: 1/1, error: condition_unmet}
  - {accept: 1/2, error: wrong_state}
  - {abandon: 1/2, error: condition_unmet}
  - {claim: 1/3, error: not_found}
  - {claim: 2/1, error: not_found}
  - {open: piggy, error: not_found}
  - {event: {attr: wolf}, times: 2}
  - {claim: 1/2, error: condition_unmet}
  - expect: {1/1: active 1/3, 1/2: claimable} # the event that accepts also counts
