-- The notes of a player's kept answers, by which an erase finds them: a sorted set of digests, by expiry.
--
-- `list` holds the notes to add: each a digest, then a double of milliseconds.

local call, decode = redis.call, struct.unpack
local NOTE = 20

---@param key string
---@param list string
---@param limit integer
---@param erased boolean
---@param now_ms number
---@return boolean
local function exceeds(key, list, limit, erased, now_ms)
  local added = #list / NOTE
  if erased then return added > limit end
  local live = call('ZCOUNT', key, string.format('(%d', now_ms), '+inf')
  if live + added <= limit then return false end
  for at = 1, #list, NOTE do
    local digest = decode('c12', list, at)
    if tonumber(call('ZSCORE', key, digest) or 0) > now_ms then added = added - 1 end
  end
  return added > 0 and live + added > limit
end

---A note must outlive its answer's key, or an erase would miss that. So it is kept as store.KeepMs says.
---@param key string
---@param list string
---@param now_ms number
local function add(key, list, now_ms)
  local SKEW_MS, CENTURY_MS = 60000, 3153600000000
  call('ZREMRANGEBYSCORE', key, '-inf', now_ms - SKEW_MS)
  local last_ms = now_ms
  for at = 1, #list, NOTE do
    local digest, until_ms = decode('<c12d', list, at)
    call('ZADD', key, 'GT', until_ms, digest)
    last_ms = math.max(last_ms, until_ms)
  end
  local span = math.min(last_ms - now_ms, CENTURY_MS) + SKEW_MS
  if call('PTTL', key) < span then call('PEXPIRE', key, string.format('%d', span)) end
end

return {exceeds = exceeds, add = add}
