-- Commits one partition's writes. encode.go builds KEYS and ARGV, and must agree with `read_write`.
--
-- KEYS   the receipt, spent receipts, each write's lock, the ids of those that add some, the partition's
--        keys in use, each write's other keys
-- ARGV   the token, now, the receipt's span, the plan, each write's values
-- reply  the receipt: a letter for each write, then a line "number detail" for each that is seen or failed
--
-- The plan holds the counts that say which keys and values follow, so an unused part costs nothing.
-- Revisions go to Redis as the strings that came, which is exact and saves formatting them.
--
-- There is no #!lua line on purpose. Redis then refuses, when it is full, only a first write that needs
-- memory. So the receipt tests for room, and all that follows a first write is sure to be allowed.

local KEYS, ARGV, call, try, unpack, decode, find = KEYS, ARGV, redis.call, redis.pcall, unpack, struct.unpack, string.find
local token, now, receipt_span, plan = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local now_ms = tonumber(now)

local LOCKED, UNCHANGED = 0, 1
local ARM, DISARM = 1, 2
local PAIRED = 2
local CHUNK = 2000 -- values in one call, as unpack stops near 8,000; even, to keep pairs whole

local function chunked(command, key, values, first, last)
  for i = first, last, CHUNK do
    call(command, key, unpack(values, i, last - i < CHUNK and last or i + CHUNK - 1))
  end
end

local function on_keys(command, keys, first, last)
  return call(command, unpack(keys, first, last - first < CHUNK and last or first + CHUNK - 1))
end

-- include ids.lua

local writes, spent, ledgers, max_ids, max_entries, uses_activity, uses_timers, uses_owed, cold, outboxes_used, at =
  decode('<I4I4I4I4I4BBBBB', plan)

local before_locks = 1 + spent
local k, a = before_locks + writes + ledgers + 1, 5 -- the next key and value

-- found[i] is what KEYS[before_locks + i] holds: first the locks' holders, then the ledgers.
local found = on_keys('MGET', KEYS, before_locks + 1, k - 1)
for first = before_locks + 1 + CHUNK, k - 1, CHUNK do
  for _, value in ipairs(on_keys('MGET', KEYS, first, k - 1)) do found[#found + 1] = value end
end

local activity, timers, owed, tries, bitmap, erased
if uses_activity > 0 then activity, k = KEYS[k], k + 1 end
if uses_timers > 0 then timers, k = KEYS[k], k + 1 end
if uses_owed > 0 then owed, tries, k = KEYS[k], KEYS[k + 1], k + 2 end
if cold > 0 then bitmap, erased, k = KEYS[k], KEYS[k + 1], k + 2 end
local outboxes = {} -- those in use: the key, its length once known, and the lines to add
for i = 1, outboxes_used do outboxes[i], k = {key = KEYS[k]}, k + 1 end

-- The receipt is written as if all went well, and put right at the end if not.
local all_committed = string.rep('c', writes)
local earlier, full = try('SET', KEYS[1], all_committed, 'NX', 'GET', 'PX', receipt_span), false
if earlier and earlier.err then
  if not find(earlier.err, 'OOM', 1, true) then return earlier end
  earlier, full = call('GET', KEYS[1]), true
end

-- Nobody else runs before this script ends, so the locks can go now.
local ours = 0
while ours < writes and found[ours + 1] == token do ours = ours + 1 end
for first = 2, before_locks + ours, CHUNK do on_keys('DEL', KEYS, first, before_locks + ours) end
for i = ours + 2, writes do
  if found[i] == token then call('DEL', KEYS[before_locks + i]) end
end

if earlier then return earlier end
if full then call('DEL', KEYS[1]) end -- a first write that is always allowed

-- The write in hand. A name that ends in _at is a place in KEYS or ARGV.
local fence, grows, erases, sets, deletes, ids, answers, grants, max_pending, is_active, wake, line_count
local hash, grants_key, answer_keys_at, erase_keys_at
local old_rev, sets_at, deletes_at, ids_at, grants_at, player, active_ms, wake_ms, lines_at, targets_at
local creates, vacant_key, mark_at
local ledger_number = writes -- in `found`

local function read_write()
  fence, creates, grows, is_active, wake, line_count, erases, sets, deletes, ids, answers, grants, max_pending, targets_at =
    decode('<BBBBBBI4I4I4I4I4I4I4', plan, at)
  at = targets_at + line_count
  if fence == UNCHANGED or sets + creates > 0 then hash, k = KEYS[k], k + 1 end
  if creates > 0 and cold == PAIRED then vacant_key, k, mark_at, a = KEYS[k], k + 1, a, a + 2 end
  if fence == UNCHANGED then old_rev, a = ARGV[a], a + 1 end
  sets_at, deletes_at = a, a + 2 * sets
  a = deletes_at + deletes
  if ids + answers > 0 then -- their entries in one value, then (span, body) for each answer
    ledger_number, ids_at, a, answer_keys_at, k = ledger_number + 1, a, a + 1 + 2 * answers, k, k + answers
  end
  if grants > 0 then grants_key, k, grants_at, a = KEYS[k], k + 1, a, a + 2 * grants end
  erase_keys_at, k = k, k + erases
  if is_active + wake + grants + erases > 0 then player, a = ARGV[a], a + 1 end
  if is_active > 0 then active_ms, a = ARGV[a], a + 1 end
  if wake == ARM then wake_ms, a = ARGV[a], a + 1 end
  lines_at, a = a, a + line_count
end

local function too_many_grants()
  local pending = erases > 0 and 0 or call('HLEN', grants_key)
  if max_pending == 0 or pending + grants <= max_pending then return false end
  local counted = {}
  for i = grants_at, grants_at + 2 * grants - 1, 2 do
    local id = ARGV[i]
    if not counted[id] and (erases > 0 or call('HEXISTS', grants_key, id) == 0) then pending = pending + 1 end
    counted[id] = true
  end
  return pending > max_pending
end

local timers_sound, owed_sound

-- refusal reads every key that the write adds to, so that one of the wrong type fails it here.
local function refusal()
  if ids + answers > 0 and held + ids + answers > max_ids and exceeds(max_ids) then return 'i' end
  if grants > 0 and too_many_grants() then return 'g' end
  for i = 0, line_count - 1 do
    local outbox = outboxes[string.byte(plan, targets_at + i)]
    outbox.length = outbox.length or call('XLEN', outbox.key)
    if outbox.length >= max_entries then return 'o' end
  end
  if full and grows > 0 then return 'm' end
  if wake + erases > 0 then timers_sound = timers_sound or call('ZCARD', timers) end
  if grants + erases > 0 then owed_sound = owed_sound or call('ZCARD', owed) + call('HLEN', tries) end
end

local bitmap_fields

-- may_be_sunk keeps a player who was read as new from replacing one who has been made and sunk since.
-- bitmap.go describes the bitmap.
local function may_be_sunk()
  if cold == PAIRED then
    local found = call('HMGET', bitmap, 'archive', ARGV[mark_at])
    if found[1] then
      local page, bits = found[2] or '', ARGV[mark_at + 1]
      for i = 1, #bits do
        local n = string.byte(bits, i)
        if bit.band(string.byte(page, bit.rshift(n, 3) + 1) or 0, bit.lshift(1, n % 8)) == 0 then return false end
      end
      if call('EXISTS', vacant_key) == 1 then return false end
    end
  else -- the node will learn of the pairing in a moment
    bitmap_fields = bitmap_fields or call('HLEN', bitmap)
    if bitmap_fields <= 1 then return false end
  end
  return call('EXISTS', hash) == 0
end

local touched, armed, disarmed = {}, {}, {}

local function apply()
  if erases > 0 then
    if cold == PAIRED or call('EXISTS', bitmap) == 1 then -- the archive's copy is void from now on
      local rev = try('HGET', KEYS[erase_keys_at], 'r')
      rev = type(rev) == 'string' and rev or string.match(call('HGET', erased, player) or '0', '^%d*')
      call('HSET', erased, player, rev .. ' ' .. token)
    end
    local last = erase_keys_at + erases - 1
    for first = erase_keys_at, last, CHUNK do on_keys('UNLINK', KEYS, first, last) end
    try('ZREM', activity, player)
    call('ZREM', timers, player)
    call('ZREM', owed, player)
    call('HDEL', tries, player)
  end
  -- The hash goes first, as it is the one key that may not have been read.
  if sets > 0 then chunked('HSET', hash, ARGV, sets_at, deletes_at - 1) end
  if deletes > 0 then chunked('HDEL', hash, ARGV, deletes_at, deletes_at + deletes - 1) end
  if ids + answers > 0 then
    add_ids()
    for i = 1, answers do call('SET', KEYS[answer_keys_at + i - 1], ARGV[ids_at + 2 * i], 'PX', ARGV[ids_at + 2 * i - 1]) end
  end
  if grants > 0 then
    chunked('HSET', grants_key, ARGV, grants_at, grants_at + 2 * grants - 1)
    call('ZADD', owed, 'NX', now, player)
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
    local outbox = outboxes[string.byte(plan, targets_at + i)]
    outbox[#outbox + 1] = ARGV[lines_at + i]
  end
end

-- commit_write returns the letter of a refusal and its detail, or nothing.
local function commit_write(holder)
  if fence == LOCKED and holder ~= token then return 'f' end
  if fence == UNCHANGED and (holder or (call('HGET', hash, 'r') or '0') ~= old_rev) then return 'f' end
  if creates > 0 and may_be_sunk() then return 'f' end
  if ids + answers > 0 then
    local seen = read_ids(KEYS[before_locks + ledger_number], erases > 0 and NO_IDS or found[ledger_number], ARGV[ids_at], ids)
    if seen then return 's', seen end
  end
  return refusal() or apply()
end

local letters, details
for i = 1, writes do
  read_write()
  local ok, letter, detail = pcall(commit_write, found[i])
  if not ok then letter, detail = 'x', string.gsub(letter.err or letter, '\n', ' ') end
  if letter then
    letters, details = letters or {}, details or {}
    letters[i] = letter
    if detail then details[#details + 1] = '\n' .. i .. ' ' .. detail end
  end
end

-- Damage to the activity key must not stop play. Those who read it report it.
if touched[1] then pcall(chunked, 'ZADD', activity, touched, 1, #touched) end
if armed[1] then chunked('ZADD', timers, armed, 1, #armed) end
if disarmed[1] then chunked('ZREM', timers, disarmed, 1, #disarmed) end
for i = 1, outboxes_used do
  local outbox = outboxes[i]
  if outbox[1] then call('XADD', outbox.key, '0-*', 'l', table.concat(outbox)) end
end

local receipt = all_committed
if letters then
  for i = 1, writes do letters[i] = letters[i] or 'c' end
  receipt = table.concat(letters) .. table.concat(details)
end
if letters or full then call('SET', KEYS[1], receipt, 'PX', receipt_span) end
return receipt
