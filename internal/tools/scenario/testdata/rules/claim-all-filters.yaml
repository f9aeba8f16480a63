catalog:
  attributes: {login: {}}
  quests:
    - {id: 1, class: daily, area: town, tasks: [{id: 1, complete: &login {when: {count: login, at_least: 1}}, claim: {do: [{grant: gold, amount: 1}]}}]}
    - {id: 2, class: daily, area: wild, tasks: [{id: 1, complete: *login, claim: {do: [{grant: gold, amount: 10}]}}]}
    - {id: 3, class: story, area: town, tasks: [{id: 1, complete: *login, claim: {do: [{grant: gold, amount: 100}]}}]}
    - {id: 4, class: story, area: wild, tasks: [{id: 1, complete: *login, claim: {do: [{grant: gold, amount: 1000}]}}]}
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: login}
  - claim_all: {class: daily, area: town}
  - granted: {gold: 1}
  - claim_all: {quest: 4}
  - granted: {gold: 1001}
  - claim_all: {area: town}
  - granted: {gold: 1101}
