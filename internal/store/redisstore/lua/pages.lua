-- The event ids of a player who has many: a hash of pages, of which a digest picks one.
--
-- This is linear hashing. The hash grows and shrinks by one page at a time, so that an id costs the same
-- however many there are. A page sheds its expired entries whenever it is written.

local call, decode = redis.call, struct.unpack
local entries = require('entries')
local ENTRY = 12
local SPLIT_ABOVE, MERGE_BELOW = 48, 24 -- entries in the average page

---@param count integer of pages
---@return integer power the largest power of 2 that is not above it
local function round_down(count)
  local _, exponent = math.frexp(count)
  return math.ldexp(0.5, exponent) --[[@as integer]]
end

---@param set IDSet
---@param list string
---@param at integer where a digest begins
---@return integer page
local function page_of(set, list, at)
  local half = round_down(set.page_count)
  local page = decode('<I4', list, at) % (2 * half)
  return page < set.page_count and page or page - half
end

---@param set IDSet
---@param page integer
---@return string list
local function read(set, page)
  set.pages[page] = set.pages[page] or call('HGET', set.key, page) or ''
  return set.pages[page]
end

---Reads a page that is about to be written, and leaves out what has expired.
---@param set IDSet
---@param page integer
---@param stale_s number
---@return string list
local function read_pruned(set, page, stale_s)
  local stored = read(set, page)
  local kept = entries.ending_after(stored, stale_s)
  set.held = set.held - (#stored - #kept) / ENTRY
  return kept
end

---Adds each entry of a list to its page.
---@param set IDSet
---@param list string
---@param stale_s number
local function deal(set, list, stale_s)
  local dealt = {}
  for at = 1, #list, ENTRY do
    local page = page_of(set, list, at)
    dealt[page] = dealt[page] or {read_pruned(set, page, stale_s)}
    table.insert(dealt[page], list:sub(at, at + ENTRY - 1))
  end
  for page, parts in pairs(dealt) do set.pages[page] = table.concat(parts) end
end

---@param set IDSet
---@param stale_s number
local function split(set, stale_s)
  local new = set.page_count --[[@as integer]]
  local old = new - round_down(new)
  local list = read_pruned(set, old, stale_s)
  set.page_count, set.pages[old], set.pages[new] = new + 1, '', ''
  deal(set, list, stale_s)
end

---@param set IDSet
---@param stale_s number
local function merge(set, stale_s)
  local last = set.page_count - 1
  local list = read_pruned(set, last, stale_s)
  call('HDEL', set.key, last)
  set.page_count, set.pages[last] = last, nil
  deal(set, list, stale_s)
end

---@param key string
---@param head string
---@return IDSet
local function open(key, head)
  local page_count, held, kept_s = decode('<I4I4I4', head)
  return {key = key, held = held, kept_s = kept_s, page_count = page_count, pages = {}}
end

---Makes a set with no entries, and enough pages for some.
---@param key string
---@param room number
---@param kept_s number
---@return IDSet
local function create(key, room, kept_s)
  local set = {key = key, held = 0, kept_s = kept_s, page_count = math.ceil(room / SPLIT_ABOVE), pages = {}}
  for page = 0, set.page_count - 1 do set.pages[page] = '' end
  return set
end

---@param set IDSet
---@param digest string
---@return string list the one that would hold it
local function list_for(set, digest) return read(set, page_of(set, digest, 1)) end

---Adds entries, and writes every page that has been read.
---@param set IDSet
---@param list string
---@param stale_s number
---@return string? rest all entries, unwritten, if one page now holds them
local function add(set, list, stale_s)
  set.held = set.held + #list / ENTRY
  while set.held > SPLIT_ABOVE * set.page_count do split(set, stale_s) end
  deal(set, list, stale_s)
  while set.page_count > 1 and set.held < MERGE_BELOW * set.page_count do merge(set, stale_s) end
  if set.page_count == 1 then return read(set, 0) end

  local MOST_IN_CALL = 2000
  local values = {'head', struct.pack('<I4I4I4', set.page_count, set.held, set.kept_s)}
  for page, text in pairs(set.pages) do
    if #values == MOST_IN_CALL then
      call('HSET', set.key, unpack(values))
      values = {}
    end
    table.insert(values, page)
    table.insert(values, text)
  end
  call('HSET', set.key, unpack(values))
end

return {open = open, create = create, list_for = list_for, add = add}
