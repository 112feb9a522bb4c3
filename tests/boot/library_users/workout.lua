-- Coroutines, closures, metatables, patterns, errors, the collector, files and mathematics.
local function primes(limit)
  return coroutine.wrap(function()
    local composite = {}
    for n = 2, limit do
      if not composite[n] then
        coroutine.yield(n)
        for multiple = n * n, limit, n do composite[multiple] = true end
      end
    end
  end)
end

local Big = {}
Big.__mul = function(digits, factor)
  local product, carry = {}, 0
  for i, digit in ipairs(digits) do
    carry = carry + digit * factor
    product[i], carry = carry % 1000000, carry // 1000000
  end
  if carry > 0 then product[#product + 1] = carry end
  return setmetatable(product, Big)
end
Big.__tostring = function(digits)
  local parts = {}
  for i = #digits, 1, -1 do parts[#parts + 1] = ("%06d"):format(digits[i]) end
  return (table.concat(parts):gsub("^0+", ""))
end

local function queens(size, row, columns, rising, falling)
  if row == size then return 1 end
  local count, free = 0, ~(columns | rising | falling) & (1 << size) - 1
  while free ~= 0 do
    local bit = free & -free
    free = free ~ bit
    count = count + queens(size, row + 1, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
  end
  return count
end

do
  local file <close> = assert(io.open("primes.txt", "w"))
  for prime in primes(10000) do file:write(prime, "\n") end
end
assert(os.rename("primes.txt", "kept.txt"))
local sum = 0
for line in io.lines("kept.txt") do sum = sum + tonumber(line:match("^%d+$")) end

local factorial = setmetatable({1}, Big)
for n = 2, 60 do factorial = factorial * n end

local collected = 0
for _ = 1, 2000 do
  setmetatable({("x"):rep(1000)}, {__gc = function() collected = collected + 1 end})
end
collectgarbage()

print(("workout: primes=%d queens=%d collected=%d factorial=%s"):format(
  sum, queens(8, 0, 0, 0, 0), collected, factorial))
print(select(2, pcall(error, {code = 7})).code, select(2, io.open("missing")))
print(pcall(load("local function f() return 1 + {} end return f()", "=chunk")))
print(("%.12f %.12f"):format(math.sin(1), math.exp(math.pi)), os.date("!%F %T", 10 ^ 9 // 1))
print(string.unpack("<i4d", string.pack("<i4d", -5, 0.1)), utf8.len("größe"))
