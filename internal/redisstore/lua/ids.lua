-- A player's event ids, and the notes of kept answers, for commit.lua. ids.go describes the layout.
--
-- `ledger` is the key's text, or false if the key is a sorted set. `entries` are those to add, laid out as in a ledger.

local call, decode = redis.call, struct.unpack
local HEAD, MEMBER, ENTRY = 8, 13, 21
local SKEW_MS = 60000

---@param key string
---@param ledger string|false
---@param member string
---@param now_ms number
---@return boolean
local function is_live(key, ledger, member, now_ms)
  if not ledger then return tonumber(call('ZSCORE', key, member) or 0) > now_ms end
  local at = ledger:find(member, 1 + HEAD, true)
  while at do
    if (at - HEAD) % ENTRY == 1 and decode('<d', ledger, at + MEMBER) > now_ms then return true end
    at = ledger:find(member, at + 1, true)
  end
  return false
end

---@param key string
---@param found string|false what MGET gave
---@param erased boolean
---@param entries string
---@param now_ms number
---@return string|false ledger
---@return number held how many entries there are, live or not
local function open(key, found, erased, entries, now_ms)
  if found and not erased then
    local held = (#found - HEAD) / ENTRY
    if held % 1 ~= 0 then error('the ledger of event ids is damaged', 0) end
    return found, held
  end
  local PRUNE_EVERY = 16 -- new ids
  local held = erased and 0 or call('ZCARD', key)
  -- A note must outlive its answer's key, or an erase would miss that.
  if held > 0 and held % PRUNE_EVERY + #entries / ENTRY >= PRUNE_EVERY then
    held = held - call('ZREMRANGEBYSCORE', key, '-inf', now_ms - SKEW_MS)
  end
  return held == 0 and struct.pack('<d', -math.huge), held
end

---@param key string
---@param ledger string|false
---@param entries string
---@param events integer how many of the entries, from the first, are event ids
---@param now_ms number
---@return string? marks a 1 for each that is live and a 0 for each other, if any is live
local function seen(key, ledger, entries, events, now_ms)
  local marks
  for i = 1, events do
    if is_live(key, ledger, decode('c13', entries, i * ENTRY - ENTRY + 1), now_ms) then
      marks = marks or {}
      marks[i] = '1'
    end
  end
  if not marks then return end
  for i = 1, events do marks[i] = marks[i] or '0' end
  return table.concat(marks)
end

---Counts exactly, for a player who may be at the limit.
---@param key string
---@param ledger string|false
---@param entries string
---@param limit integer
---@param now_ms number
---@return boolean
local function exceeds(key, ledger, entries, limit, now_ms)
  local added, live = 0, 0
  for at = 1, #entries, ENTRY do
    if not is_live(key, ledger, entries:sub(at, at + MEMBER - 1), now_ms) then added = added + 1 end
  end
  if ledger then
    local counted = {}
    for at = 1 + HEAD, #ledger, ENTRY do
      local member, until_ms = decode('<c13d', ledger, at)
      if until_ms > now_ms and not counted[member] then live, counted[member] = live + 1, true end
    end
  else
    live = call('ZCOUNT', key, string.format('(%d', now_ms), '+inf')
  end
  return added > 0 and live + added > limit
end

---@param key string
---@param ledger string|false
---@param held number
---@param entries string
---@param now_ms number
local function add(key, ledger, held, entries, now_ms)
  local MOST_IN_LEDGER, MOST_IN_CALL, SLACK_MS, CENTURY_MS = 256, 1000, 300000, 3153600000000
  local last_ms = now_ms
  for at = 1 + MEMBER, #entries, ENTRY do
    local until_ms = decode('<d', entries, at)
    if until_ms > last_ms then last_ms = until_ms end
  end
  if ledger then
    local kept_ms = decode('<d', ledger)
    if last_ms <= kept_ms and held + #entries / ENTRY <= MOST_IN_LEDGER then
      call('APPEND', key, entries)
      return
    end
    -- Written anew, without what has expired, and with a span that the next minutes' ids fit in.
    if held > 0 then
      local kept = {}
      for at = 1 + HEAD, #ledger, ENTRY do
        if decode('<d', ledger, at + MEMBER) > now_ms - SKEW_MS then kept[#kept + 1] = ledger:sub(at, at + ENTRY - 1) end
      end
      entries = table.concat(kept) .. entries
    end
    last_ms = last_ms > kept_ms and last_ms + SLACK_MS or kept_ms
  end
  local span, count = string.format('%d', math.min(last_ms - now_ms, CENTURY_MS) + SKEW_MS), #entries / ENTRY
  if ledger and count <= MOST_IN_LEDGER * 3 / 4 then
    call('SET', key, struct.pack('<d', last_ms) .. entries, 'PX', span)
    return
  end
  if ledger then call('DEL', key) end
  for before = 0, count - 1, MOST_IN_CALL do
    local scored = {}
    for i = 1, math.min(count - before, MOST_IN_CALL) do
      scored[2 * i], scored[2 * i - 1] = decode('<c13d', entries, (before + i - 1) * ENTRY + 1)
    end
    call('ZADD', key, unpack(scored))
  end
  -- GT never gives a span to a key that has none.
  if ledger then call('PEXPIRE', key, span) else call('PEXPIRE', key, span, 'GT') end
end

return {open = open, seen = seen, exceeds = exceeds, add = add}
