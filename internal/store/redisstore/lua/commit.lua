-- Commits the writes of one or more partitions. encode.go builds KEYS and ARGV, and must agree with this file.
--
-- KEYS   for each partition: the receipt, spent receipts, each write's lock, the ids of those that add some,
--        the partition's keys in use, each write's other keys
-- ARGV   the token, now, the receipt's span, the limits on ids and on outbox entries,
--        and for each partition: the plan, each write's values
-- reply  each partition's receipt: a letter for each write, then a line "number detail" for each that is seen or failed
--
-- The plan holds the counts that say which keys and values follow, so an unused part costs nothing.
-- It ends with the places of the partition's last key and last value.
-- Revisions go to Redis as the strings that came, which is exact and saves formatting them.
-- Functions share few variables: Redis makes their closures anew for each call, at a cost that grows with the square.
--
-- There is no #!lua line on purpose. Redis then refuses, when it is full, only a first write that needs
-- memory. So the first receipt tests for room, and all that follows a first write is sure to be allowed.

local KEYS, ARGV, call, decode = KEYS, ARGV, redis.call, struct.unpack
local CHUNK = 2000 -- values in one call, as unpack stops near 8,000; even, to keep pairs whole

---@param command string
---@param key string
---@param values string[]
---@param first integer
---@param last integer
local function chunked(command, key, values, first, last)
  for i = first, last, CHUNK do
    call(command, key, unpack(values, i, last - i < CHUNK and last or i + CHUNK - 1))
  end
end

---Calls a command on the first chunk of some of KEYS.
---@param command string
---@param first integer
---@param last integer
---@return any reply
local function on_keys(command, first, last)
  return call(command, unpack(KEYS, first, last - first < CHUNK and last or first + CHUNK - 1))
end

---What few writes need: the partition's keys that are in use, and what is known of them.
---@class Partition
---@field activity? string
---@field timers? string
---@field owed? string
---@field tries? string
---@field bitmap? string
---@field erased? string
---@field paired? boolean with an archive, as far as the node knows
---@field bitmap_fields? integer
---@field timers_sound? integer
---@field owed_sound? integer
local partition = {}

---@param key string
---@param first integer where the grants' ids and values begin in ARGV
---@param count integer
---@param limit integer 0 for none
---@param erased boolean
---@return boolean
local function too_many_grants(key, first, count, limit, erased)
  local pending = erased and 0 or call('HLEN', key)
  if limit == 0 or pending + count <= limit then return false end
  local counted = {}
  for i = first, first + 2 * count - 1, 2 do
    local id = ARGV[i]
    if not counted[id] and (erased or call('HEXISTS', key, id) == 0) then pending = pending + 1 end
    counted[id] = true
  end
  return pending > limit
end

---Keeps a player who was read as new from replacing one who has been made and sunk since. bitmap.go describes the bitmap.
---@param hash string
---@param vacant_key string
---@param mark_at integer where the player's page and bits are in ARGV
---@return boolean
local function may_be_sunk(hash, vacant_key, mark_at)
  if partition.paired then
    local found = call('HMGET', partition.bitmap, 'archive', ARGV[mark_at])
    if found[1] then
      local page, bits = found[2] or '', ARGV[mark_at + 1]
      for i = 1, #bits do
        local n = bits:byte(i)
        if bit.band(page:byte(bit.rshift(n, 3) + 1) or 0, bit.lshift(1, n % 8)) == 0 then return false end
      end
      if call('EXISTS', vacant_key) == 1 then return false end
    end
  else -- the node will learn of the pairing in a moment
    partition.bitmap_fields = partition.bitmap_fields or call('HLEN', partition.bitmap)
    if partition.bitmap_fields <= 1 then return false end
  end
  return call('EXISTS', hash) == 0
end

local token = ARGV[1]

---@param player string
---@param first integer the player's keys in KEYS, of which the first is the hash
---@param last integer
local function erase(player, first, last)
  if partition.paired or call('EXISTS', partition.bitmap) == 1 then -- the archive's copy is void from now on
    local rev = redis.pcall('HGET', KEYS[first], 'r')
    rev = type(rev) == 'string' and rev or string.match(call('HGET', partition.erased, player) or '0', '^%d*')
    call('HSET', partition.erased, player, rev .. ' ' .. token)
  end
  for i = first, last, CHUNK do on_keys('UNLINK', i, last) end
  redis.pcall('ZREM', partition.activity, player)
  call('ZREM', partition.timers, player)
  call('ZREM', partition.owed, player)
  call('HDEL', partition.tries, player)
end

local id_set, notes = require('ids'), require('notes')
local now_ms, receipt_span = tonumber(ARGV[2]) --[[@as number]], ARGV[3]
local now_s = math.min(now_ms / 1000, 0xFFFFFFFE) -- the last second that an id's entry can hold means for ever
local max_ids, max_entries = tonumber(ARGV[4]) --[[@as integer]], tonumber(ARGV[5]) --[[@as integer]]
local full = false -- Redis is out of memory

-- The partition in hand, and how far it has been read.
local plan, next_plan, before_locks, next_ledger, next_key, next_value = '', 1, 0, 1, 1, 6
---found[i] is what KEYS[before_locks + i] holds: first the locks' holders, then the ledgers.
---@type (string|false)[]
local found = {}
---@type {key: string, length: integer?, [integer]: string}[] those in use, each with the lines to add
local outboxes = {}
---@type string[], string[], string[]
local touched, armed, disarmed = {}, {}, {}

---Reads the next write, checks it, and applies it.
---@param holder string|false of its lock
---@return string? letter of a refusal
---@return string? detail
local function commit_write(holder)
  local LOCKED, UNCHANGED, LOCKED_UNCHANGED, ARM, DISARM = 0, 1, 3, 1, 2

  -- Nothing fails before the next write has been found. A name that ends in _at is a place in the plan, KEYS or ARGV.
  local fence, creates, grows, is_active, wake, line_count, erases, sets, deletes, ids, answers, grants, max_pending, targets_at =
    decode('<BBBBBBI4I4I4I4I4I4I4', plan, next_plan)
  local k, a = next_key, next_value
  local hash, vacant_key, mark_at, old_rev, grants_key, grants_at, player, active_ms, wake_ms
  local notes_key, ids_key, ledger, new_ids, answers_at, answer_keys_at
  local needs_rev = fence == UNCHANGED or fence == LOCKED_UNCHANGED
  if needs_rev or sets + creates > 0 then hash, k = KEYS[k], k + 1 end
  if creates > 0 and partition.paired then vacant_key, k, mark_at, a = KEYS[k], k + 1, a, a + 2 end
  if needs_rev then old_rev, a = ARGV[a], a + 1 end
  local sets_at, deletes_at = a, a + 2 * sets
  a = deletes_at + deletes
  if ids + answers > 0 then notes_key, k = KEYS[k], k + 1 end
  if ids > 0 then -- their entries in one value
    ids_key, ledger, next_ledger = KEYS[before_locks + next_ledger], found[next_ledger], next_ledger + 1
    new_ids, a = ARGV[a], a + 1
  end
  if answers > 0 then -- their notes in one value, then (span, body) for each
    answers_at, a, answer_keys_at, k = a, a + 1 + 2 * answers, k, k + answers
  end
  if grants > 0 then grants_key, k, grants_at, a = KEYS[k], k + 1, a, a + 2 * grants end
  if is_active + wake + grants + erases > 0 then player, a = ARGV[a], a + 1 end
  if is_active > 0 then active_ms, a = ARGV[a], a + 1 end
  if wake == ARM then wake_ms, a = ARGV[a], a + 1 end
  local erase_keys_at, lines_at = k, a
  next_plan, next_key, next_value = targets_at + line_count, k + erases, a + line_count

  -- The checks read every key that the write adds to, so that one of the wrong type fails it here.
  if (fence == LOCKED or fence == LOCKED_UNCHANGED) and holder ~= token then return 'f' end
  if fence == UNCHANGED and holder then return 'f' end
  if needs_rev and (call('HGET', hash, 'r') or '0') ~= old_rev then return 'f' end
  if creates > 0 and may_be_sunk(hash, vacant_key, mark_at) then return 'f' end
  local known_ids
  if ids > 0 then
    known_ids = erases > 0 and id_set.empty(ids_key) or id_set.open(ids_key, notes_key, ledger, now_ms, now_s)
    local seen = known_ids.held > 0 and id_set.seen(known_ids, new_ids, now_s)
    if seen then return 's', seen end
    if known_ids.held + ids > max_ids and id_set.live(known_ids, now_s) + ids > max_ids then return 'i' end
  end
  if answers > 0 and notes.exceeds(notes_key, ARGV[answers_at], max_ids, erases > 0, now_ms) then return 'i' end
  if grants > 0 and too_many_grants(grants_key, grants_at, grants, max_pending, erases > 0) then return 'g' end
  for i = 0, line_count - 1 do
    local outbox = outboxes[plan:byte(targets_at + i)]
    outbox.length = outbox.length or call('XLEN', outbox.key)
    if outbox.length >= max_entries then return 'o' end
  end
  if full and grows > 0 then return 'm' end
  if wake + erases > 0 then partition.timers_sound = partition.timers_sound or call('ZCARD', partition.timers) end
  if grants + erases > 0 then
    partition.owed_sound = partition.owed_sound or call('ZCARD', partition.owed) + call('HLEN', partition.tries)
  end

  if erases > 0 then erase(player, erase_keys_at, erase_keys_at + erases - 1) end
  -- The hash goes first, as it is the one key that may not have been read.
  if sets > 0 then chunked('HSET', hash, ARGV, sets_at, deletes_at - 1) end
  if deletes > 0 then chunked('HDEL', hash, ARGV, deletes_at, deletes_at + deletes - 1) end
  if ids > 0 then id_set.add(known_ids, new_ids, now_s) end
  for i = 1, answers do
    call('SET', KEYS[answer_keys_at + i - 1], ARGV[answers_at + 2 * i], 'PX', ARGV[answers_at + 2 * i - 1])
  end
  if answers > 0 then notes.add(notes_key, ARGV[answers_at], now_ms) end
  if grants > 0 then
    chunked('HSET', grants_key, ARGV, grants_at, grants_at + 2 * grants - 1)
    call('ZADD', partition.owed, 'NX', ARGV[2], player)
  end
  if is_active > 0 then
    local n = #touched
    touched[n + 1], touched[n + 2] = active_ms, player
  end
  if wake == ARM then
    local n = #armed
    armed[n + 1], armed[n + 2] = wake_ms, player
  elseif wake == DISARM then
    disarmed[#disarmed + 1] = player
  end
  for i = 0, line_count - 1 do
    local outbox = outboxes[plan:byte(targets_at + i)]
    outbox[#outbox + 1] = ARGV[lines_at + i]
  end
end

---Reads the start of the next partition's plan, and the locks and ledgers that it names.
---@return integer writes
local function open_partition()
  local writes, spent, ledgers, uses_activity, uses_timers, uses_owed, cold, outboxes_used
  plan = ARGV[next_value]
  writes, spent, ledgers, uses_activity, uses_timers, uses_owed, cold, outboxes_used, next_plan = decode('<I4I4I4BBBBB', plan)
  before_locks = next_key + spent
  next_ledger, next_value = writes + 1, next_value + 1

  local k = before_locks + writes + ledgers + 1
  found = on_keys('MGET', before_locks + 1, k - 1)
  for first = before_locks + 1 + CHUNK, k - 1, CHUNK do
    for _, value in ipairs(on_keys('MGET', first, k - 1)) do found[#found + 1] = value end
  end

  partition, outboxes, touched, armed, disarmed = {}, {}, {}, {}, {}
  if uses_activity > 0 then partition.activity, k = KEYS[k], k + 1 end
  if uses_timers > 0 then partition.timers, k = KEYS[k], k + 1 end
  if uses_owed > 0 then partition.owed, partition.tries, k = KEYS[k], KEYS[k + 1], k + 2 end
  if cold > 0 then partition.paired, partition.bitmap, partition.erased, k = cold > 1, KEYS[k], KEYS[k + 1], k + 2 end
  for i = 1, outboxes_used do outboxes[i], k = {key = KEYS[k]}, k + 1 end
  next_key = k
  return writes
end

---Deletes the spent receipts and our locks. Nobody else runs before this script ends, so the locks can go early.
---@param first_spent integer
---@param writes integer
local function release(first_spent, writes)
  local ours = 0
  while ours < writes and found[ours + 1] == token do ours = ours + 1 end
  for first = first_spent, before_locks + ours, CHUNK do on_keys('DEL', first, before_locks + ours) end
  for i = ours + 2, writes do
    if found[i] == token then call('DEL', KEYS[before_locks + i]) end
  end
end

---@return string|{err: string} receipt
local function commit_partition()
  local receipt_at = next_key
  local receipt_key, writes = KEYS[receipt_at], open_partition()

  -- The receipt is written as if all went well, and put right at the end if not.
  local all_committed = string.rep('c', writes)
  local earlier = not full and redis.pcall('SET', receipt_key, all_committed, 'NX', 'GET', 'PX', receipt_span)
  if earlier and earlier.err then
    if not earlier.err:find('OOM', 1, true) then return earlier end
    full = true
  end
  if full then earlier = call('GET', receipt_key) end
  release(receipt_at + 1, writes)
  if earlier then return earlier end
  if full then call('DEL', receipt_key) end -- a first write that is always allowed

  local letters, details
  for i = 1, writes do
    local ok, letter, detail = pcall(commit_write, found[i])
    if not ok then
      local failure = letter --[[@as string|{err: string}]]
      letter, detail = 'x', (string.gsub(type(failure) == 'table' and failure.err or tostring(failure), '\n', ' '))
    end
    if letter then
      letters, details = letters or {}, details or {}
      letters[i] = letter
      if detail then details[#details + 1] = '\n' .. i .. ' ' .. detail end
    end
  end

  -- Damage to the activity key must not stop play. Those who read it report it.
  if touched[1] then pcall(chunked, 'ZADD', partition.activity, touched, 1, #touched) end
  if armed[1] then chunked('ZADD', partition.timers, armed, 1, #armed) end
  if disarmed[1] then chunked('ZREM', partition.timers, disarmed, 1, #disarmed) end
  for _, outbox in ipairs(outboxes) do
    if outbox[1] then call('XADD', outbox.key, '0-*', 'l', table.concat(outbox)) end
  end

  local receipt = all_committed
  if letters then
    for i = 1, writes do letters[i] = letters[i] or 'c' end
    receipt = table.concat(letters) .. table.concat(details)
  end
  if letters or full then call('SET', receipt_key, receipt, 'PX', receipt_span) end
  return receipt
end

local receipts = {}
while next_value <= #ARGV do
  local receipt = commit_partition()
  if type(receipt) == 'table' then return receipt end
  receipts[#receipts + 1] = receipt
  local last_key, last_value = decode('<I4I4', plan, #plan - 7)
  next_key, next_value = last_key + 1, last_value + 1
end
return receipts
