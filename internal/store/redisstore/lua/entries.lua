-- Lists of event ids, as ids.go lays them out: each entry is a digest, then the second at which its window ends.

local decode = struct.unpack
local DIGEST, ENTRY = 8, 12

---@param list string
---@param digest string
---@param now_s number
---@return boolean
local function holds(list, digest, now_s)
  local at = list:find(digest, 1, true)
  while at do
    if at % ENTRY == 1 and decode('<I4', list, at + DIGEST) > now_s then return true end
    at = list:find(digest, at + 1, true)
  end
  return false
end

---@param list string
---@param after_s number
---@return string list of the entries whose windows end after that time
local function ending_after(list, after_s)
  local count = #list / ENTRY
  local MOST_IN_CALL = 1000 -- one call for many entries is faster, but returns only so many values
  if count > MOST_IN_CALL then
    local cut = MOST_IN_CALL * ENTRY
    return ending_after(list:sub(1, cut), after_s) .. ending_after(list:sub(cut + 1), after_s)
  end
  local ends = {decode('<' .. string.rep('xxxxxxxxI4', count), list)}
  local runs, run_at = {}, 1
  for i = 1, count do
    if ends[i] <= after_s then
      runs[#runs + 1] = list:sub(run_at, (i - 1) * ENTRY)
      run_at = i * ENTRY + 1
    end
  end
  if run_at == 1 then return list end
  return table.concat(runs) .. list:sub(run_at)
end

return {holds = holds, ending_after = ending_after}
