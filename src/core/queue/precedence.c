#include "core/queue/precedence.h"

#include "core/queue/recording.h"

#define REACH 64 /* the bits of a node's `after` */

/* Whether its blocks tell all that it reads and writes. That is known only of the operations' own
 * kernels, and only where the host cannot have given two blocks one memory. */
static bool is_transparent(const gpu_recorded *command) {
  for (int i = 0; i < command->block_count; i++)
    if (command->blocks[i] && (command->blocks[i]->share.known || command->blocks[i]->module))
      return false;
  return !command->kernel || command->kernel->is_operation;
}

/* Two that can fail keep their order, so that the first failure is the one that is told. */
static bool conflict(const gpu_recorded *a, const gpu_recorded *b) {
  for (int i = 0; i < a->block_count; i++)
    for (int k = 0; a->blocks[i] && k < b->block_count; k++)
      if (a->blocks[i] == b->blocks[k] && (gpu_recorded_writes(a, i) || gpu_recorded_writes(b, k)))
        return true;
  return a->kernel && b->kernel && a->kernel->status && b->kernel->status;
}

/* The run is cut into stretches. The first command of each follows all before it, and precedes all
 * after it. Bit k of a mask stands for the command k + 1 places earlier. */
void gpu_precedence_find(const gpu_recorded *first, gpu_node *nodes) {
  const gpu_recorded *stretch[REACH], *command = first;
  uint64_t earlier[REACH]; /* all that each command of the stretch follows, however indirectly */
  int length = 0;
  bool has_gate = false;
  for (size_t i = 0; i < first->run; i++, command = command->next) {
    bool is_gate = length == REACH || !is_transparent(command);
    uint64_t follows = 0;
    nodes[i].after = 0;
    for (int back = 0; back < length; back++) {
      int other = length - 1 - back;
      if (follows >> back & 1 ||
          !(is_gate || (has_gate && other == 0) || conflict(stretch[other], command)))
        continue;
      nodes[i].after |= (uint64_t)1 << back;
      follows |= (earlier[other] << 1 | 1) << back;
    }
    if (is_gate) length = 0, follows = 0, has_gate = true;
    stretch[length] = command;
    earlier[length++] = follows;
  }
}
