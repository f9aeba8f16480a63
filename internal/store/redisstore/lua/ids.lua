-- A player's event ids, for commit.lua. ids.go describes the layout.
--
-- `list` holds the entries to add.

---One player's ids: a ledger while they are few, and then pages.
---@class IDSet
---@field key string
---@field held number how many entries there are, live or not
---@field kept_s number until when the key is kept
---@field ledger? string
---@field page_count? integer
---@field pages? table<integer, string> those that have been read

local call, decode = redis.call, struct.unpack
local entries = require('entries')
local ENTRY, TRAILER, LEDGER_TAG = 12, 5, 2
local FREE_SLOT = '\0\0\0\0\0\0\0\0\0\0\0\0'

-- Most commits meet no pages, and are spared making these functions.
local loaded_pages
local function pages()
  loaded_pages = loaded_pages or require('pages')
  return loaded_pages
end

---@param key string
---@return IDSet
local function empty(key) return {key = key, held = 0, kept_s = 0, ledger = ''} end

---Lays a ledger out, with as many free slots as fit in the block that Redis would allocate for it anyway.
---APPEND would need no slots, but it doubles a string's memory.
---@param list string
---@param kept_s number
---@return string
local function new_ledger(list, kept_s)
  local STRING_OVERHEAD = 6
  local bytes = #list + TRAILER + STRING_OVERHEAD
  local _, exponent = math.frexp(bytes - 1)
  local step = math.max(64, 2 ^ (exponent - 3)) -- jemalloc has four sizes for each doubling
  local free = math.floor(-bytes % step / ENTRY)
  return list .. string.rep(FREE_SLOT, free) .. struct.pack('<I4B', kept_s, LEDGER_TAG)
end

---@param set IDSet
---@param list string
---@param now_s number
local function add(set, list, now_s)
  local MOST_IN_LEDGER, SKEW_S, FOREVER_S = 128, 60, 0xFFFFFFFF
  local last_s = now_s
  for at = 9, #list, ENTRY do
    local until_s = decode('<I4', list, at)
    if until_s > last_s then last_s = until_s end
  end
  local ledger, used = set.ledger, set.held * ENTRY
  local outlasts_key = last_s > set.kept_s
  if ledger and not outlasts_key and used + #list + TRAILER <= #ledger then
    call('SETRANGE', set.key, used, list)
    return
  end
  if outlasts_key then -- with slack, so that the next ids fit: an hour for a window of a day
    set.kept_s = math.min(math.ceil(last_s + math.max(300, (last_s - now_s) / 24)), FOREVER_S)
  end

  local span, stale_s = string.format('%d', set.kept_s - now_s + SKEW_S + 1), now_s - SKEW_S
  if ledger then
    if used > 0 then list = entries.ending_after(ledger:sub(1, used), stale_s) .. list end
    if #list <= MOST_IN_LEDGER * ENTRY then
      call('SET', set.key, new_ledger(list, set.kept_s), 'EX', span)
      return
    end
    call('DEL', set.key)
    set = pages().create(set.key, #list / ENTRY, set.kept_s)
  end
  local rest = pages().add(set, list, stale_s)
  if rest then
    call('SET', set.key, new_ledger(rest, set.kept_s), 'EX', span)
  elseif ledger or outlasts_key then
    call('EXPIRE', set.key, span)
  end
end

---A key of format 1 is converted here, whatever becomes of the write: it means the same afterwards.
---@param key string
---@param notes_key string
---@param found string|false what MGET gave
---@param now_ms number
---@param now_s number
---@return IDSet
local function open(key, notes_key, found, now_ms, now_s)
  if not found then
    local head = redis.pcall('HGET', key, 'head')
    if not head then return empty(key) end
    if type(head) == 'string' then return pages().open(key, head) end
  elseif found:byte(-1) == LEDGER_TAG and #found % ENTRY == TRAILER then
    local free_at = found:find(FREE_SLOT, 1, true) or #found - TRAILER + 1
    local kept_s = decode('<I4', found, #found - TRAILER + 1)
    return {key = key, held = math.ceil((free_at - 1) / ENTRY), kept_s = kept_s, ledger = found}
  end
  local format1 = require('format1')
  local list = format1.take(key, notes_key, found, now_ms)
  if list ~= '' then add(empty(key), list, now_s) end
  return open(key, notes_key, call('MGET', key)[1], now_ms, now_s)
end

---@param set IDSet
---@param list string
---@param now_s number
---@return string? marks a 1 for each entry that is live and a 0 for each other, if any is live
local function seen(set, list, now_s)
  local count = #list / ENTRY
  local marks
  for i = 1, count do
    local digest = decode('c8', list, (i - 1) * ENTRY + 1)
    if entries.holds(set.ledger or pages().list_for(set, digest), digest, now_s) then
      marks = marks or {}
      marks[i] = '1'
    end
  end
  if not marks then return end
  for i = 1, count do marks[i] = marks[i] or '0' end
  return table.concat(marks)
end

---Counts a player's live ids. Of pages, it discounts the expired ids only in those that `seen` has read.
---@param set IDSet
---@param now_s number
---@return number
local function live(set, now_s)
  local count = set.held
  for _, list in pairs(set.pages or {set.ledger:sub(1, set.held * ENTRY)}) do
    count = count - (#list - #entries.ending_after(list, now_s)) / ENTRY
  end
  return count
end

return {empty = empty, open = open, seen = seen, live = live, add = add}
