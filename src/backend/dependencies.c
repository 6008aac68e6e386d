#include "backend/dependencies.h"

#include "backend/list.h"
#include "backend/opencl/drivers.h"
#include "backend/runtime.h"
#include "os/elf.h"
#include "os/machine.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COPIES 1024

/* The file that one driver, if it were alone, would get for a name. */
typedef struct {
  char name[128], path[1024];
  char inherited[1024]; /* the DT_RPATH folders of the libraries that led to it */
  uint64_t versions, symbols;
} copy;

typedef struct {
  gpu_opencl_drivers drivers;
  char files[GPU_BACKEND_COUNT + GPU_MAX_DRIVERS][GPU_PATH_SIZE]; /* of every vendor's drivers */
  int file_count;
  gpu_elf_library library;
  copy copies[MAX_COPIES];
  int count;
} survey;

static bool find_in(const char *folders, const char *name, char path[GPU_PATH_SIZE]) {
  for (size_t length; *(folders += strspn(folders, ":")); folders += length) {
    char file[GPU_PATH_SIZE] = "";
    gpu_error ignored;
    length = strcspn(folders, ":");
    gpu_append(file, sizeof file, "%.*s/%s", (int)length, folders, name);
    if (gpu_os_library_find(file, path) && gpu_os_library_fits(path, &ignored)) return true;
  }
  return false;
}

/* In the loader's order. `rpath` is the user's own DT_RPATH and those that it inherits. */
static bool find(const gpu_elf_library *user, const char *rpath, const char *name,
                 char path[GPU_PATH_SIZE]) {
  if (strchr(name, '/')) return gpu_os_library_find(name, path);
  if (user->is_rpath || !user->folders[0])
    return find_in(rpath, name, path) || gpu_os_library_find(name, path);
  char variable[GPU_PATH_SIZE];
  return (gpu_os_variable("LD_LIBRARY_PATH", variable, sizeof variable) &&
          find_in(variable, name, path)) ||
         find_in(user->folders, name, path) || gpu_os_library_find(name, path);
}

static void add(survey *state, const char *name, const char *path, const char *inherited) {
  if (state->count == MAX_COPIES) return;
  copy *added = &state->copies[state->count++];
  gpu_append(added->name, sizeof added->name, "%s", name);
  gpu_append(added->path, sizeof added->path, "%s", path);
  gpu_append(added->inherited, sizeof added->inherited, "%s", inherited);
}

static int position(const survey *state, int first, const char *name) {
  while (first < state->count && strcmp(state->copies[first].name, name) != 0) first++;
  return first;
}

static void add_needed(survey *state, int first, copy *user) {
  const gpu_elf_library *library = &state->library;
  if (!gpu_elf_read(user->path, &state->library)) return;
  user->versions = library->versions;
  user->symbols = library->symbols;
  char rpath[sizeof user->inherited] = "", path[GPU_PATH_SIZE];
  gpu_append(rpath, sizeof rpath, "%s%s", library->is_rpath ? library->folders : "",
             user->inherited);
  const char *rest = library->needed;
  for (size_t length; *(rest += strspn(rest, ":")); rest += length) {
    char name[sizeof user->path] = "";
    length = strcspn(rest, ":");
    gpu_append(name, sizeof name, "%.*s", (int)length, rest);
    if (position(state, first, name) == state->count && !gpu_elf_is_loaded(name) &&
        find(library, rpath, name, path))
      add(state, name, path, rpath);
  }
}

/* Adds a library and all that it needs, breadth first as the loader does. */
static void add_tree(survey *state, const char *name, const char *file) {
  char path[GPU_PATH_SIZE];
  int first = state->count;
  if (gpu_os_library_find(file, path)) add(state, name, path, "");
  for (int i = first; i < state->count; i++) add_needed(state, first, &state->copies[i]);
}

/* Compares the numbers that end the files' real names, as in libz.so.1.2.13. */
static long compare_releases(const copy *a, const copy *b) {
  char paths[2][GPU_PATH_SIZE];
  gpu_elf_real_path(a->path, paths[0]);
  gpu_elf_real_path(b->path, paths[1]);
  char *left = strstr(paths[0] + gpu_folder_length(paths[0]), ".so.");
  char *right = strstr(paths[1] + gpu_folder_length(paths[1]), ".so.");
  if (!left || !right) return 0;
  for (left += 3, right += 3; *left == '.' && *right == '.';) {
    unsigned long first = strtoul(left + 1, &left, 10), second = strtoul(right + 1, &right, 10);
    if (first != second) return first > second ? 1 : -1;
  }
  return 0;
}

/* While a library keeps its name, its releases only add symbols and versions of them. */
static bool is_newer(const copy *a, const copy *b) {
  if (a->versions != b->versions && a->versions && b->versions) return a->versions > b->versions;
  long order = compare_releases(a, b);
  return order ? order > 0 : a->symbols > b->symbols;
}

/* The best copy of the name that `first` has, or NULL if there is nothing to choose. */
static const copy *newest(const survey *state, int first) {
  const copy *best = &state->copies[first];
  bool differ = false;
  for (int i = first; (i = position(state, i + 1, best->name)) < state->count;) {
    const copy *other = &state->copies[i];
    if (strcmp(other->path, best->path) == 0) continue;
    differ |= is_newer(best, other) || is_newer(other, best);
    if (is_newer(other, best)) best = other;
  }
  return differ ? best : NULL;
}

/* A library brings what it needs, so the choices among those are loaded before it. */
static void load_newest(survey *state, const char *name, bool done[MAX_COPIES]) {
  int first = position(state, 0, name);
  if (first == state->count || done[first]) return;
  done[first] = true;
  const copy *best = newest(state, first);
  if (!gpu_elf_read((best ? best : &state->copies[first])->path, &state->library)) return;
  gpu_text needed = {0};
  gpu_text_format(&needed, "%s", state->library.needed);
  for (char *next = needed.data, *end; next && (end = strchr(next, ':')); next = end + 1) {
    *end = '\0';
    load_newest(state, next, done);
  }
  gpu_text_free(&needed);
  gpu_error ignored; /* the driver that needs it will fail in its own words */
  if (best) gpu_os_library_open(best->path, &ignored);
}

static void find_drivers(survey *state) {
  for (int i = 0; i < GPU_BACKEND_COUNT; i++) {
    const gpu_runtime *runtime = gpu_backends[i]->runtime;
    if (runtime && !gpu_runtime_lacks_card(runtime, state->files[state->file_count]))
      state->file_count++;
  }
  gpu_opencl_scan(&state->drivers, false);
  for (int i = 0; i < state->drivers.count; i++)
    if (gpu_os_library_find(state->drivers.items[i].name, state->files[state->file_count]))
      state->file_count++;
}

/* A driver needs a run path to reach copies of its own, and a distribution's drivers have none. */
static bool any_ships_copies(survey *state) {
  for (int i = 0; i < state->file_count; i++)
    if (gpu_elf_read(state->files[i], &state->library) && state->library.folders[0]) return true;
  return false;
}

static void settle(survey *state) {
  for (int i = 0; i < state->file_count; i++) add_tree(state, "", state->files[i]);
  /* Compilers and matrix libraries are found later, and may bring the system's C++ library. */
  if (!gpu_elf_is_loaded("libstdc++.so.6")) add_tree(state, "libstdc++.so.6", "libstdc++.so.6");
  bool done[MAX_COPIES] = {false};
  for (int i = 0; i < state->count; i++)
    if (state->copies[i].name[0] && newest(state, i))
      load_newest(state, state->copies[i].name, done);
}

bool gpu_dependencies_settle(gpu_error *error) {
  survey *state = gpu_allocate(sizeof *state, error);
  if (!state) return false;
  find_drivers(state);
  if (any_ships_copies(state)) settle(state);
  free(state);
  return true;
}
