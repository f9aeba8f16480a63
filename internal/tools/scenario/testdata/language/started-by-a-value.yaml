# What has been shown stays so when the value falls.
catalog:
  attributes: {ore: {}}
  quests:
    - {id: 1, show: started, tasks: [{id: 1, complete: &stock {when: {value: ore, at_least: 5}}}]}
    - {id: 2, tasks: [{id: 1, show: started, complete: *stock}]}
steps:
  - expect: {1: hidden, 2/1: hidden}
  - event: {attr: ore, delta: 2}
  - event: {attr: ore, delta: -2}
  - expect: {1/1: active 0/5, 2/1: active 0/5}
