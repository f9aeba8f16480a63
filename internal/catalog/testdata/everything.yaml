zone: Asia/Shanghai
day_starts: 05:00
week_starts: Sunday
attributes:
  battle: {key: [2, 0, 4294967295]}
  pay: {dedupe: 30d, source: local, remember: true}
  score: {source: profile-service}
  xp:
boxes:
  piggy: {item: gem, cap: 500, opens_from: 100}
  jar: {item: gold}
quests:
  - id: 1
    name: Warm-up
    class: daily
    area: lobby
    reset: day
    meta: {z: 1.50, a: [12345678901234567890123, 007, 1_2, <é>, ~, True], "<<": 2027-03-01}
    tasks:
      - id: 1
        name: Win
        meta: 7
        complete:
          when:
            count: battle
            where: {map: [dust, 2, true], delta: {at_least: 1, at_most: 9.5}}
            reset_on: {attr: battle, where: {result: loss}}
            max_per_day: 5
            at_least: 3
        claim:
          do: [{emit: xp, delta: 20}, {deposit: piggy, amount: 5}, {message: won}, {set: seen, to: null}]
        timeout: {when: {after: 1h30m}}
        abandon: {when: manual}
      - id: 2
        complete: {when: {gain: xp, at_least: "9007199254740993"}}
        claim:
          when: {all: [manual, {any: [{value: score, at_least: 1, at_most: 5}, {largest: pay, at_least: 6}]}]}
          options: [{name: sword, do: [{grant: sword}]}, {name: bow, do: [{deposit: jar}]}]
        loop: {when: auto, times: 50, carry: true}
    finish: {do: [{random: [{weight: 9, do: [{grant: gold, amount: 2}]}, {}]}]}

  - id: 2
    model: Pool
    pick: 2
    rerolls: 1
    need: 1
    epoch: 2
    zone: player
    day_starts: "00:30"
    unclaimed: drop
    requires: [1]
    requires_any: [3, 4]
    tasks:
      - &heavy {id: 1, weight: 5, complete: {when: {spend: pay, at_least: 1}}}
      - {<<: *heavy, id: 2}
      - {id: 3, <<: [{weight: 1}, *heavy], accept: {when: manual}}

  - id: 3
    model: team
    team_by: guild
    min_contribution: 10
    window: {from: 2027-03-01, until: 2027-03-08 10:00}
    audience: {profile: {level: {at_least: 10}}, experiment: {name: b, until: 50}, list: beta}
    tasks: [{id: 1, complete: {when: {gain: xp, at_least: 100}}}]

  - id: 4
    window: {from_event: pay, days: 7, claim_days: 2, repeat: true}
    tasks:
      - {id: 1, opens_day: 2, complete: {when: {days: battle, at_least: 6}}}
      - {id: 2, complete: {when: {streak: battle, grace: 1, at_least: 7}}}
