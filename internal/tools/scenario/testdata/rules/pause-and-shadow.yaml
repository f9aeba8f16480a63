# A paused quest counts nothing, and a shadowed one pays nothing. Both are hidden until they are resumed.
catalog:
  attributes: {wolf: {}}
  quests:
    - id: 1
      tasks: [{id: 1, complete: {when: {count: wolf, at_least: 2}}, claim: {when: auto, do: [{grant: pelt}]}}]
steps:
  - event: {attr: wolf}
  - pause: 1
  - event: {attr: wolf}
  - expect: {1: hidden}
  - resume: 1
  - expect: {1/1: active 1/2}
  - shadow: 1
  - {player: p2, event: {attr: wolf}, times: 2}
  - {player: p2, expect: {1: hidden}}
  - resume: 1
  - {player: p2, granted: {}}
  - event: {attr: wolf}
  - granted: {pelt: 1}
