// One pass of `reduce`: each item folds `run` neighbours from the left, so the function need not
// commute. The first pass reads `a` and starts from `initial`. Each later one reads the results of
// the last, which stand for `span` elements each.

#define FETCH(i) (span == 1 ? (R)A_VALUE(a[a_start + (i)]) : partials[i])

KERNEL KERNEL_NAME(global R *result, ulong result_start, global const A *a, ulong a_start,
                   global const R *partials, ulong partials_start, ulong count, ulong run,
                   ulong span, ulong initial FUNCTION_PARAMETERS) {
  ulong i = get_global_id(0) * run, end = min(count, i + run);
  if (i >= count) return;
  R total = number(initial);
  if (i > 0 || span > 1) {
    total = FETCH(i);
    i++;
  }
  for (; i < end; i++) total = lua_function(i * span, total, FETCH(i) FUNCTION_ARGUMENTS);
  result[get_global_id(0)] = total;
}
