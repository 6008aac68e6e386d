// Reading or writing `a` at indices along one dimension, which has `length` and `stride`. The
// walk's operands are the values, the indices, `a` without that dimension, and the indices'
// positions.

#if WITH_PICK
#define VALUES global A *restrict
#define TARGET global const A *restrict
#else
#define VALUES global const A *restrict
#define TARGET global A *
#endif

#if WITH_PICK
#define NAME pick
#elif WITH_UPDATE
#define NAME update
#else
#define NAME place
#endif

// Without a buffer of values, the one value is in the first bytes of `number`.
KERNEL NAME(VALUES values, ulong values_start, global const B *restrict indices,
            ulong indices_start, TARGET a, ulong a_start, ulong number, ulong count, ulong rounds,
            ulong length, long stride, long lowest, ulong span, ulong copies WALK_PARAMETERS,
            global ulong *status) {
  const long walk[] = {WALK_WORDS};
  union {
    ulong word;
    A value;
  } given = {number};
  a += a_start;
  INDEX i = (INDEX)(get_group_id(0) * rounds * (STEPS * GROUP) + get_local_id(0));
#if WITH_UPDATE
  // Each item holds back the element that most of its values have gone to, as in Boyer and Moore's
  // vote, and sends the rest.
  OFFSET favourite = 0;
  C total = (C)0;
  uint votes = 0, item = get_local_id(0);
#if SLOTS
  // A small target is first updated in local memory, in several copies so that items seldom meet.
  local C slots[SLOTS];
  for (uint k = item; k < (uint)(span * copies); k += GROUP) slots[k] = neutral();
  SYNC();
#define SEND(place, value)                                                                         \
  send_locally(slots + (uint)((place)-lowest) * (uint)copies + item % (uint)copies, value)
#else
#define SEND(place, value) send(a + (place), value)
#endif
#endif
  OFFSET places[4] = {0, 0, 0, 0};
  INDEX left = 0; // of the fastest dimension, along which a CPU steps without dividing
#pragma unroll 1
  for (uint round = 0; round < (uint)rounds && i < count; round++, i += STEPS * GROUP) {
    ulong picked[STEPS];
    OFFSET targets[STEPS], sources[STEPS];
    A held[STEPS];
    INDEX position = 0;
    bool failed = false;
    ulong wrong = 0;
#pragma unroll
    for (int k = STEPS - 1; k >= 0; k--) {
      bool steps = GROUP == 1 && left > 0;
#pragma unroll
      for (int n = 0; n < 4; n++)
        places[n] = steps ? places[n] + (OFFSET)walk[(n + 1) * WALK_RANK] : 0;
      if (!steps) {
        LOCATE(walk, WALK_RANK, 4, min(i + k * GROUP, (INDEX)count - 1), places)
        left = GROUP == 1 ? (INDEX)walk[0] - i % (INDEX)walk[0] : 1;
      }
      left--;
      picked[k] = (ulong)(long)indices[indices_start + places[1]] - 1;
      sources[k] = places[0], targets[k] = places[2] + (OFFSET)picked[k] * (OFFSET)stride;
      if (picked[k] >= length) failed = true, wrong = picked[k], position = places[3];
    }
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
#if WITH_PICK
      held[k] = (A)0;
      if (picked[k] < length) held[k] = a[targets[k]];
#else
      held[k] = NUMBER ? given.value : values[values_start + sources[k]];
#endif
    }
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
#if WITH_PICK
      if (i + k * GROUP < count) values[sources[k]] = held[k];
#else
      if (i + k * GROUP >= count || picked[k] >= length) continue;
#if WITH_UPDATE
      C value = A_TAKEN(held[k]);
      if (votes > 0 && targets[k] == favourite) {
        total = combine(total, value), votes++;
        continue;
      }
      bool keeps = votes > 1;
      if (votes > 0) SEND(keeps ? targets[k] : favourite, keeps ? value : total);
      votes = keeps ? votes - 1 : 1;
      if (!keeps) favourite = targets[k], total = value;
#else
      a[targets[k]] = held[k];
#endif
#endif
    }
    if (failed && gpu_claim(status)) {
      const ulong report[] = {1, (ulong)position + 1, 0, 0, wrong + 1, length};
      for (int k = 0; k < 6; k++) status[k + 1] = report[k];
    }
  }
#if WITH_UPDATE && SLOTS
  if (votes > 0) SEND(favourite, total);
  SYNC();
  for (uint k = item; k < (uint)span; k += GROUP) {
    total = slots[k * copies];
    for (uint copy = 1; copy < (uint)copies; copy++)
      total = combine(total, slots[k * copies + copy]);
    if (total != neutral()) send(a + lowest + k, total);
  }
#elif WITH_UPDATE
  // Items with one favourite pool their totals, so that it gets few updates from the group.
  local OFFSET favourites[GROUP];
  local C totals[GROUP];
  local uint holds[GROUP];
  favourites[item] = favourite, totals[item] = total, holds[item] = votes;
#pragma unroll 1
  for (uint reach = GROUP / 2; reach > 0; reach /= 2) {
    SYNC();
    if (item < reach && votes && holds[item + reach] && favourites[item + reach] == favourite) {
      totals[item] = total = combine(total, totals[item + reach]);
      holds[item + reach] = 0;
    }
  }
  SYNC();
  if (holds[item]) send(a + favourite, total);
#endif
}
