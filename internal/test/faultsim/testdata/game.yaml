# A template. Each publish fills in other numbers.
attributes: {hit: {}, pay: {}, login: {}, xp: {}, score: {}, tick: {}, raid: {}, duel: {}}
boxes:
  piggy: {item: gem, cap: 40, opens_from: 3}
quests:
  - id: 1
    name: "Revision {{.Revision}}"
    class: own
    reset: day
    tasks:
      - id: 1
        complete: {when: {count: hit, at_least: {{.Target}}}}
        claim: {do: [{grant: gold, amount: 10}, {emit: xp, delta: 7}]}
      - id: 2
        complete: {when: {gain: pay, at_least: 6}}
        claim: {do: [{random: [{weight: 1, do: [{grant: ruby}]}, {weight: 1, do: [{grant: opal}]}]}]}
    finish: {do: [{grant: chest}, {message: well-done}]}
  - id: 2
    class: own
    epoch: {{.Epoch}}
    tasks:
      - id: 1
        complete: {when: {gain: xp, at_least: 5}}
        claim: {when: auto, do: [{grant: star}, {deposit: piggy, amount: 2}]}
        loop: {when: auto, carry: true}
  - id: 3
    class: own
    model: sequence
    tasks:
      - {id: 1, complete: {when: {days: login, at_least: 2}}, claim: {do: [{grant: key}]}}
      - {id: 2, complete: {when: {value: score, at_least: 9}}, claim: {do: [{grant: door}]}}
  # Duels are never late. A late one would start this clock at a time that depends on what else the player had sent.
  - id: 4
    class: own
    tasks:
      - id: 1
        complete: {when: {count: duel, at_least: 4}}
        timeout: {when: {after: 667m}, do: [{grant: pity}]}
        claim: {when: auto, do: [{grant: medal}]}
        loop: {when: auto, times: 6}
  - id: 5
    class: shared
    model: team
    reset: day
    tasks:
      - {id: 1, complete: {when: {count: hit, at_least: 8}}, claim: {do: [{grant: banner}]}}
  - id: 6
    class: own
    audience: {profile: {tier: vip}}
    tasks:
      - {id: 1, complete: {when: {count: hit, at_least: 1000}}}
  - id: 7
    class: own
    tasks:
      - {id: 1, complete: {when: {count: hit, at_least: 1000}}}
  # It ends three seconds into the third phase, when the nodes' clocks disagree about that. Its last day for late
  # events ends in the sixth.
  - id: 8
    class: shared
    model: team
    window: {until: 2027-03-02T02:00:03Z}
    tasks:
      - {id: 1, complete: {when: {count: raid, at_least: 5}}, claim: {do: [{grant: trophy}]}}
      - {id: 2, complete: {when: {count: raid, at_least: 9}}, claim: {when: auto, do: [{grant: crown}]}}
  - id: 9
    class: ticks
    tasks:
      - {id: 1, complete: {when: {gain: tick, at_least: 4611686018427387904}}}
