# Two branches, of which one can be claimed. The claim at the reset opens task 3, too late for yesterday's events.
catalog:
  attributes: {lap: {}, jump: {}}
  quests:
    - id: 1
      reset: day
      tasks:
        - {id: 1, complete: &lap {when: {count: lap, at_least: 1}}, claim: {when: {all: [manual, {not: {task_done: [2]}}]}, do: [{grant: red}]}}
        - {id: 2, complete: *lap, claim: {when: {all: [manual, {not: {task_done: [1]}}]}, do: [{grant: blue}]}}
        - {id: 3, accept: {when: {task_done: [1, 2], at_least: 1}}, complete: {when: {count: jump, at_least: 1}}, claim: {do: [{grant: cup}]}}
start: 2027-03-01T22:00:00Z
steps:
  - event: {attr: lap}
  - at: 2027-03-02T01:00:00Z
  - event: {attr: jump, time: "2027-03-01T23:00:00Z"}
  - granted: {red: 1}
  - event: {attr: lap}
  - expect: {1/3: available}
  - claim: 1/2
  - {claim: 1/1, error: condition_unmet}
  - event: {attr: jump}
  - expect: {1/3: claimable}
