return {
  size = 0,
  group = 8,
  seed = 11,
  launch = 12,
  table_words = 13,
  items = 14,
  first_free = 15,
}
