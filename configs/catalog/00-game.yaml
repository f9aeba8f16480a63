# Emberfall, a small arena game. The files of this folder make one catalog.
zone: Asia/Shanghai
day_starts: "05:00"
week_starts: monday
language: en

attributes:
  login:   {key: [1, 0, 1]}
  signup:  {key: [1, 0, 2]}
  battle:  {key: [2, 0, 1]}              # tags: result, mode, map
  damage:  {key: [2, 0, 2]}              # dealt to the guild boss
  level:   {key: [3, 0, 1], remember: true}
  gold:    {key: [3, 0, 2]}
  premium: {key: [3, 0, 3]}              # the player has bought this season's premium track
  score:   {key: [3, 0, 10001]}
  # To read the score from a data service that the server's config names:
  # score: {key: [3, 0, 10001], source: profile-service}
  pay:     {key: [4, 0, 1], dedupe: 30d} # in cents; a refund is negative
  lantern: {key: [5, 0, 1]}
  xp:      {}                            # emitted by quests, for the pass

  # Statistics, which questd keeps for a player's whole life.
  wins:     {count: battle, where: {result: win}}
  maps:     {distinct: battle, tag: map}
  earned:   {gain: gold}
  best_hit: {largest: damage}

boxes:
  piggy: {item: gem, cap: 500, opens_from: 100}
