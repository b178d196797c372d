-- The training workload: a warehouse simulation. Objects, queues, sorting and report formatting.
-- It runs unchanged on Lua 5.4 and Luau, and returns a checksum.

local state = 7
local function random(limit)
  state = (state * 1103 + 12345) % 65521
  return state % limit + 1
end

local Heap = {}
Heap.__index = Heap

function Heap.new(before)
  return setmetatable({ before = before, size = 0 }, Heap)
end

function Heap:push(item)
  local at = self.size + 1
  self.size = at
  while at > 1 and self.before(item, self[at // 2]) do
    self[at] = self[at // 2]
    at = at // 2
  end
  self[at] = item
end

function Heap:pop()
  local top, last = self[1], self[self.size]
  self[self.size] = nil
  self.size = self.size - 1
  local at = 1
  while at * 2 <= self.size do
    local child = at * 2
    if child < self.size and self.before(self[child + 1], self[child]) then child = child + 1 end
    if not self.before(self[child], last) then break end
    self[at] = self[child]
    at = child
  end
  if self.size > 0 then self[at] = last end
  return top
end

local stock, names = {}, {}
for i = 1, 200 do
  local name = string.format("%s-%03d", string.rep(string.char(64 + random(26)), random(3)), i)
  names[i] = name
  stock[name] = { name = name, count = random(40), price = random(900) / 4, sold = 0 }
end

local function take(name, wanted)
  local item = stock[name]
  if item.count < wanted then error("short of " .. name, 0) end
  item.count = item.count - wanted
  item.sold = item.sold + wanted
  return item.price * wanted
end

local orders = Heap.new(function(a, b) return a.due < b.due end)
local takings, log = 0, {}
for day = 1, 60 do
  for _ = 1, 50 do
    orders:push({ due = day + random(9) + random(100) / 100, name = names[random(#names)], wanted = random(3) })
  end
  while orders.size > 0 and orders[1].due <= day do
    local order = orders:pop()
    if stock[order.name].count >= order.wanted or random(20) == 1 then
      local served, outcome = pcall(take, order.name, order.wanted)
      if served then takings = takings + outcome else log[#log + 1] = outcome end
    else
      stock[order.name].count = 30
      log[#log + 1] = "day " .. day .. ": restocked " .. order.name:lower()
    end
  end
end

local rows = {}
for _, item in pairs(stock) do table.insert(rows, item) end
table.sort(rows, function(a, b) return a.sold > b.sold or (a.sold == b.sold and a.name < b.name) end)
for i, item in ipairs(rows) do
  log[#log + 1] = string.format("%3d %-8s %6.2f", i, item.name, math.sqrt(item.sold * item.price))
end

local digits = 0
for number in table.concat(log, "\n"):gmatch("%d+") do digits = digits + tonumber(number) end
return math.floor(takings) + digits
