-- A launch keeps each number that it gives to a kernel in a word of 64 bits. These come first, as
-- in src/lua/kernel/plan.h, and the words of the script's values follow.

return { size = 0, group = 3, seed = 6, launch = 7, table_words = 8, first_free = 9 }
