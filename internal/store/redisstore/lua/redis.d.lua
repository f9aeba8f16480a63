---@meta
-- What Redis gives a script, for the type checker.

---@type string[]
KEYS = {}
---@type string[]
ARGV = {}

redis = {}

---@param command string
---@param ... string|number
---@return any reply its shape is the command's
function redis.call(command, ...) end

---@param command string
---@param ... string|number
---@return any reply as from call, or {err = text}
function redis.pcall(command, ...) end

struct = {}

---@param format string
---@param ... string|number
---@return string
function struct.pack(format, ...) end

---@param format string
---@param data string
---@param at? number
---@return any ... the format's values, then the place after them
function struct.unpack(format, data, at) end

---@type table<'band'|'lshift'|'rshift', fun(a: integer, b: integer): integer>
bit = {}
