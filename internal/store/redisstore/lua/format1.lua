-- Reads a player's key of ids as format 1 left it. format1.go describes the layout.

local call, decode = redis.call, struct.unpack
local notes = require('notes')

---Empties the key. The notes of kept answers go to their own.
---@param key string
---@param notes_key string
---@param ledger string|false the key's text, if it is a string
---@param now_ms number
---@return string list of the event ids, as entries of today's format
local function take(key, notes_key, ledger, now_ms)
  local HEAD, ENTRY, SKEW_MS, FOREVER_S = 8, 21, 60000, 0xFFFFFFFF
  local ids, answers = {}, {}
  ---@param member string
  ---@param until_ms number
  local function sort(member, until_ms)
    if until_ms <= now_ms - SKEW_MS then return end
    if member:sub(-1) == 'a' then
      answers[#answers + 1] = struct.pack('<c12d', member, until_ms)
    else
      ids[#ids + 1] = struct.pack('<c8I4', member, math.min(math.ceil(until_ms / 1000), FOREVER_S))
    end
  end

  if ledger then
    if #ledger % ENTRY ~= HEAD then error('the ledger of event ids is damaged', 0) end
    for at = 1 + HEAD, #ledger, ENTRY do
      local member, until_ms = decode('<c13d', ledger, at)
      sort(member, until_ms)
    end
  else
    local scored = call('ZRANGE', key, 0, -1, 'WITHSCORES')
    for i = 1, #scored, 2 do sort(scored[i], tonumber(scored[i + 1]) --[[@as number]]) end
  end
  if answers[1] then notes.add(notes_key, table.concat(answers), now_ms) end
  call('UNLINK', key)
  return table.concat(ids)
end

return {take = take}
