// The reduce engine's schedule for a script's function, which need not commute: each item folds
// `run` neighbours from the left. The first pass reads `a` and starts each line from `initial`.
// Each later one reads the results of the last, which stand for `span` elements each. The walk goes
// through one line after another.

#define FETCH(i) (span == 1 ? A_TAKEN(a[a_start + PLACE(i)]) : partials[i])

KERNEL KERNEL_NAME(global R *result, ulong result_start, global const A *a, ulong a_start,
                   global const R *partials, ulong partials_start, ulong lines, ulong length,
                   ulong run, ulong span, ulong initial,
                   ulong more WALK_PARAMETERS FUNCTION_PARAMETERS) {
  ulong runs = (length + run - 1) / run, line = get_global_id(0) / runs;
  ulong first = line * length, i = first + (get_global_id(0) - line * runs) * run;
  ulong end = min(first + length, i + run);
  if (line >= lines) return;
  union {
    ulong words[2];
    R value; // in its first bytes
  } given = {{initial, more}};
  R total = given.value;
  if (i > first || span > 1) {
    total = FETCH(i);
    i++;
  }
  for (; i < end; i++) total = lua_function(i * span, total, FETCH(i) FUNCTION_ARGUMENTS);
  result[get_global_id(0)] = total;
}
