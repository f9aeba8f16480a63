# A profile's zone must be a real one, but only while some quest reads it.
catalog:
  attributes: &attributes {wolf: {}}
  quests:
    - {id: 1, reset: day, tasks: &tasks [{id: 1, complete: {when: {count: wolf, at_least: 2}}}]}
start: 2027-03-01T23:00:00Z
steps:
  - profile: {zone: Mars/Olympus}
  - publish:
      attributes: *attributes
      quests: [{id: 2, reset: day, zone: player, tasks: *tasks}]
  - {profile: {zone: Mars/Olympus}, error: invalid_request}
  - {profile: {zone: 8}, error: invalid_request}
  - {profile: {zone: ""}, error: invalid_request}
  # The stored one blocks no other field, and the catalog's zone stands in for it.
  - profile: {platform: ios}
  - event: {attr: wolf}
  - expect: {2/1: active 1/2}
  - wait: 1h
  - expect: {2/1: active 0/2}
  - profile: {zone: Asia/Tokyo}
  - profile: {zone: null}
