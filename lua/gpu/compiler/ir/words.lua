-- The fixed places among a launch's words. `size` and `group` have one for each dimension, and the
-- reads take those from `first_free` on. src/lua/kernel/plan.h has the same numbers.

return {
  size = 0,
  group = 8,
  seed = 11,
  launch = 12,
  table_words = 13,
  items = 14,
  first_free = 15,
}
