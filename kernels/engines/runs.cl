// The reduce engine's schedule for a script's function, which need not commute: each item folds
// `run` neighbours from the left. The first pass reads `a` and starts from `initial`. Each later
// one reads the results of the last, which stand for `span` elements each.

#define FETCH(i) (span == 1 ? (R)A_VALUE(a[a_start + PLACE(i)]) : partials[i])

KERNEL KERNEL_NAME(global R *result, ulong result_start, global const A *a, ulong a_start,
                   global const R *partials, ulong partials_start, ulong count, ulong run,
                   ulong span, ulong initial WALK_PARAMETERS FUNCTION_PARAMETERS) {
  ulong i = get_global_id(0) * run, end = min(count, i + run);
  if (i >= count) return;
  union {
    ulong word;
    R value; // in its first bytes
  } given = {initial};
  R total = given.value;
  if (i > 0 || span > 1) {
    total = FETCH(i);
    i++;
  }
  for (; i < end; i++) total = lua_function(i * span, total, FETCH(i) FUNCTION_ARGUMENTS);
  result[get_global_id(0)] = total;
}
