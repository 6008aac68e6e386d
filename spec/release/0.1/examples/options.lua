-- Prices a European call option by simulating the stock, beside Black and Scholes's formula.
--   lua5.4 examples/options.lua [paths]
local gpu = require "gpu"

local paths = assert(math.tointeger(arg[1] or 4000000))
local spot, strike, rate, volatility, years = 42, 40, 0.1, 0.2, 0.5

local drift, spread = (rate - volatility ^ 2 / 2) * years, volatility * math.sqrt(years)
local discount = math.exp(-rate * years)

gpu.randomseed(1)
local payoffs = gpu.normal("f32", paths):map(function(shock)
  return discount * math.max(spot * math.exp(drift + spread * shock) - strike, 0)
end)
local price = payoffs:mean()
local standard_error = math.sqrt(((payoffs - price) ^ 2):mean() / paths)

-- The normal distribution, by its series.
local function probability_below(x)
  local sum, term = 0, x
  for n = 3, 99, 2 do
    sum, term = sum + term, term * x * x / n
  end
  return 0.5 + sum * math.exp(-x * x / 2) / math.sqrt(2 * math.pi)
end

local d2 = (math.log(spot / strike) + drift) / spread
local exact = spot * probability_below(d2 + spread) - strike * discount * probability_below(d2)
print(("simulated %.4f +- %.4f, Black-Scholes %.4f"):format(price, standard_error, exact))
