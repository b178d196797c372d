-- The workload that no profile is trained on: a cellular automaton, an expression interpreter,
-- LZW compression and generators. It runs unchanged on Lua 5.4 and Luau, and returns a checksum.

local function life(size, generations)
  local grid = {}
  for y = 1, size do
    grid[y] = {}
    for x = 1, size do grid[y][x] = (x * x + y * 7) % 5 < 2 and 1 or 0 end
  end
  local alive = 0
  for _ = 1, generations do
    local following = {}
    for y = 1, size do
      local above, row, below, new = grid[(y - 2) % size + 1], grid[y], grid[y % size + 1], {}
      for x = 1, size do
        local left, right = (x - 2) % size + 1, x % size + 1
        local near = above[left] + above[x] + above[right] + row[left] + row[right] + below[left] + below[x] + below[right]
        new[x] = (near == 3 or (near == 2 and row[x] == 1)) and 1 or 0
        alive = alive + new[x]
      end
      following[y] = new
    end
    grid = following
  end
  return alive
end

local operators = {
  ["+"] = { rank = 1, apply = function(a, b) return a + b end },
  ["-"] = { rank = 1, apply = function(a, b) return a - b end },
  ["*"] = { rank = 2, apply = function(a, b) return a * b % 1009 end },
}

local function compile(text)
  local next_token = coroutine.wrap(function()
    for token in text:gsub("%p", " %0 "):gmatch("%S+") do coroutine.yield(token) end
    coroutine.yield("end")
  end)
  local token, expression = next_token(), nil
  local function operand()
    local taken = token
    token = next_token()
    if taken == "x" then return function(x) return x end end
    if taken ~= "(" then
      local value = tonumber(taken)
      return function() return value end
    end
    local inner = expression(1)
    token = next_token()
    return inner
  end
  function expression(lowest)
    local result = operand()
    while operators[token] and operators[token].rank >= lowest do
      local operator, left = operators[token], result
      token = next_token()
      local right = expression(operator.rank + 1)
      result = function(x) return operator.apply(left(x), right(x)) end
    end
    return result
  end
  return expression(1)
end

local function compress(text)
  local codes, known, size, run = {}, {}, 255, ""
  for byte = 0, 255 do known[string.char(byte)] = byte end
  for at = 1, #text do
    local longer = run .. text:sub(at, at)
    if known[longer] then
      run = longer
    else
      size = size + 1
      codes[#codes + 1], known[longer], run = known[run], size, text:sub(at, at)
    end
  end
  return #codes
end

local sum, sources = life(32, 12), {}
for i = 1, 80 do
  sources[i] = ("(x+" .. i .. ")*(x-" .. i % 7 .. "*(3+x))+"):rep(i % 4 + 1) .. "x"
  local evaluate = compile(sources[i])
  for x = 1, 12 do sum = sum + evaluate(x) end
end
return sum + compress(table.concat(sources, ";"):rep(2))
