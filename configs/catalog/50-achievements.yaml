# One quest for each row of the table, with a task for each of its two tiers.
quests:
  - each: achievements.csv
    id: ${id}
    name: {en: "${name en}", de: "${name de}"}
    class: achievement
    area: hall-of-fame
    show: ${show}
    tasks:
      - each: [{tier: 1, target: "${silver}", gems: 10}, {tier: 2, target: "${gold}", gems: 50}]
        id: ${tier}
        name: {en: "${goal en}: ${target}", de: "${goal de}: ${target}"}
        complete: {when: {value: "${statistic}", at_least: "${target}"}}
        claim: {do: [{grant: gem, amount: "${gems}"}]}
