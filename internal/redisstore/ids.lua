-- A player's event ids, and the notes of kept answers, for commit.lua. ids.go describes the layout.

local HEAD, MEMBER, ENTRY = 8, 13, 21
local MOST_IN_LEDGER = 256
local SLACK_MS, SKEW_MS, CENTURY_MS = 300000, 60000, 3153600000000
local NO_IDS = struct.pack('<d', -math.huge)
local PRUNE_EVERY = 16 -- new ids in a sorted set

-- The player in hand: the key, its value if it is a ledger, how many entries it holds, and those to add.
local ids_key, ledger, held, entries, last_ms

local function is_live(member)
  if not ledger then
    local until_ms = call('ZSCORE', ids_key, member)
    return until_ms and tonumber(until_ms) > now_ms
  end
  local at = find(ledger, member, 1 + HEAD, true)
  while at do
    if (at - HEAD) % ENTRY == 1 and decode('<d', ledger, at + MEMBER) > now_ms then return true end
    at = find(ledger, member, at + 1, true)
  end
end

-- read_ids takes what MGET found at the key, and marks which of the first `events` new entries are live.
local function read_ids(key, value, new_entries, events)
  ids_key, ledger, entries, last_ms = key, value, new_entries, now_ms
  if ledger then
    held = (#ledger - HEAD) / ENTRY
    if held % 1 ~= 0 then error('the ledger of event ids is damaged', 0) end
  else
    held = call('ZCARD', key)
    -- A note must outlive its answer's key, or an erase would miss that.
    if held > 0 and held % PRUNE_EVERY + #entries / ENTRY >= PRUNE_EVERY then
      held = held - call('ZREMRANGEBYSCORE', key, '-inf', now_ms - SKEW_MS)
    end
    if held == 0 then ledger = NO_IDS end
  end
  local seen
  for i = 1, #entries / ENTRY do
    local member, until_ms = decode('<c13d', entries, i * ENTRY - ENTRY + 1)
    if until_ms > last_ms then last_ms = until_ms end
    if i <= events and held > 0 and is_live(member) then
      seen = seen or {}
      seen[i] = '1'
    end
  end
  if not seen then return end
  for i = 1, events do seen[i] = seen[i] or '0' end
  return table.concat(seen)
end

-- exceeds counts exactly, for a player who may be at the limit.
local function exceeds(limit)
  local added, live = 0, 0
  for at = 1, #entries, ENTRY do
    if not is_live(string.sub(entries, at, at + MEMBER - 1)) then added = added + 1 end
  end
  if ledger then
    local counted = {}
    for at = 1 + HEAD, #ledger, ENTRY do
      local member, until_ms = decode('<c13d', ledger, at)
      if until_ms > now_ms and not counted[member] then live, counted[member] = live + 1, true end
    end
  else
    live = call('ZCOUNT', ids_key, '(' .. now, '+inf')
  end
  return added > 0 and live + added > limit
end

local function span_until(ms) return string.format('%d', math.min(ms - now_ms, CENTURY_MS) + SKEW_MS) end

local function add_ids()
  if ledger then
    local kept_ms = decode('<d', ledger)
    if last_ms <= kept_ms and held + #entries / ENTRY <= MOST_IN_LEDGER then return call('APPEND', ids_key, entries) end
    -- Written anew, without what has expired, and with a span that the next minutes' ids fit in.
    if held > 0 then
      local kept = {}
      for at = 1 + HEAD, #ledger, ENTRY do
        if decode('<d', ledger, at + MEMBER) > now_ms - SKEW_MS then kept[#kept + 1] = string.sub(ledger, at, at + ENTRY - 1) end
      end
      entries = table.concat(kept) .. entries
    end
    last_ms = last_ms > kept_ms and last_ms + SLACK_MS or kept_ms
    if #entries / ENTRY <= MOST_IN_LEDGER * 3 / 4 then
      return call('SET', ids_key, struct.pack('<d', last_ms) .. entries, 'PX', span_until(last_ms))
    end
    call('DEL', ids_key)
  end
  local scored = {}
  for i = 1, #entries / ENTRY do scored[2 * i], scored[2 * i - 1] = decode('<c13d', entries, i * ENTRY - ENTRY + 1) end
  chunked('ZADD', ids_key, scored, 1, #scored)
  -- GT never gives a span to a key that has none.
  if ledger then call('PEXPIRE', ids_key, span_until(last_ms)) else call('PEXPIRE', ids_key, span_until(last_ms), 'GT') end
end
