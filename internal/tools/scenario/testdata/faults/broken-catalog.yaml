# No kind of bad catalog touches the live one, also after a restart.
catalog:
  attributes: {wolf: {}}
  quests: [{id: 1, tasks: [&hunt {id: 1, complete: {when: {count: wolf, at_least: 3}}}]}]
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: wolf}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quest: [{id: 1, tasks: [*hunt]}]}}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [*hunt]}, {id: 1, tasks: [*hunt]}]}}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [*hunt, *hunt]}]}}
  - {error: invalid_catalog, publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [{id: 1}]}]}}
  - {error: invalid_catalog, publish: {zone: Mars/Olympus, attributes: {wolf: {}}, quests: [{id: 1, tasks: [*hunt]}]}}
  - error: invalid_catalog
    publish: {attributes: {wolf: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {value: wolf, where: {a: b}, at_least: 1}}}]}]}
  - restart: {}
  - event: {attr: wolf}
  - expect: {1/1: active 2/3}
