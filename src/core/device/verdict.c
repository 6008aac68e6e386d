#include "core/device/verdict.h"

#include "backend/opencl/opencl.h"
#include "core/cache.h"
#include "core/device/probe.h"
#include "os/machine.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RETRY_SECONDS 60 /* after a failure that may have been the machine's load */

/* Source 0 is the loader, and the registered drivers follow. A set has a bit for each. */
#define MAX_SOURCES (GPU_MAX_DRIVERS + 1)
#define LOADER ((uint64_t)1)
#define ONLY(source) ((uint64_t)1 << (source))

typedef struct {
  uint64_t chosen;
  int64_t expires;      /* 0 for never */
  double seconds;       /* the limit that it was reached under */
  unsigned char prints; /* not a bool, because it is read from a file */
  char skipped[1024];
} verdict;

typedef struct {
  const gpu_session *session;
  gpu_opencl_drivers drivers;
  gpu_text key;
  verdict result;
  gpu_os_child alone[MAX_SOURCES];
  gpu_records *records;
  bool stopped; /* the probe could not start */
  gpu_error failure;
} survey;

bool gpu_variable_matters(const char *entry) {
  /* Whole names, because a prefix such as NVIDIA_ also starts the names of keys and tokens. */
  static const char names[] =
      " LD_LIBRARY_PATH LD_PRELOAD OCL_ICD_VENDORS OCL_ICD_FILENAMES OPENCL_VENDOR_PATH"
      " OPENCL_LAYERS CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_HOME CUDA_PATH"
      " NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES HIP_VISIBLE_DEVICES HIP_PATH"
      " ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL HSA_OVERRIDE_GFX_VERSION ROC_ENABLE_PRE_VEGA"
      " RUSTICL_ENABLE MESA_LOADER_DRIVER_OVERRIDE DRI_PRIME ZE_AFFINITY_MASK POCL_DEVICES"
      " POCL_LLVM_CPU_NAME POCL_KERNELLIB_NAME NEOReadDebugKeys OverrideGpuAddressSpace"
      " CONDA_PREFIX GPU_NVRTC ";
  char name[64];
  snprintf(name, sizeof name, " %.*s ", (int)strcspn(entry, "="), entry);
  return name[strlen(name) - 1] == ' ' && strstr(names, name);
}

static const char *name_of(const survey *state, int source) {
  return source == 0 ? GPU_OPENCL_LOADER : state->drivers.items[source - 1].name;
}

static void list_names(const survey *state, uint64_t set, const char *names[MAX_SOURCES + 1]) {
  for (int source = 0; source <= state->drivers.count; source++)
    if (set & ONLY(source)) *names++ = name_of(state, source);
  *names = NULL;
}

static void stamp_variable(const char *entry, void *key) {
  if (gpu_variable_matters(entry)) gpu_text_format(key, "%s\n", entry);
}

static survey *survey_open(const gpu_session *session, gpu_error *error) {
  survey *state = gpu_allocate(sizeof *state, error);
  if (!state) return NULL;
  state->session = session;
  gpu_opencl_scan(&state->drivers, false);
  char text[GPU_PATH_SIZE] = "";
  gpu_os_boot_stamp(text, sizeof text);
  gpu_os_library_search_stamp(text, sizeof text);
  gpu_text_format(&state->key, "verdict %s %s\n%s", GPU_VERSION, gpu_os_processor, text);
  gpu_os_variables(stamp_variable, &state->key);
  for (int source = 0; source <= state->drivers.count; source++) {
    gpu_os_file_info info = {0};
    if (gpu_os_library_find(name_of(state, source), text)) gpu_os_file_stat(text, &info);
    gpu_text_format(&state->key, "%s\n%s %llu %lld\n", name_of(state, source), text,
                    (unsigned long long)info.size, (long long)info.modified);
    /* Mending a registration's line ending changes what the loader finds, and not its name. */
    if (source > 0 && gpu_os_file_stat(state->drivers.items[source - 1].source, &info))
      gpu_text_format(&state->key, "%llu\n", (unsigned long long)info.size);
  }
  return state;
}

static void survey_close(survey *state) {
  for (int source = 0; source < MAX_SOURCES; source++) gpu_text_free(&state->alone[source].report);
  gpu_text_free(&state->key);
  free(state);
}

static bool reported(const gpu_os_child *child, const char *part) {
  return child->report.data && strstr(child->report.data, part);
}

/* Lists a set of sources in a child, and says whether that went safely. */
static bool attempt(survey *state, uint64_t set, gpu_os_child *child) {
  const char *names[MAX_SOURCES + 1];
  list_names(state, set, names);
  double seconds = state->session->probe_seconds;
  state->stopped =
      state->stopped || !gpu_probe_run("list", "opencl", names, seconds, child, &state->failure);
  if (state->stopped) return false;
  if (child->timed_out || child->killed) state->result.expires = time(NULL) + RETRY_SECONDS;
  state->result.prints |= child->finished && child->output[0];
  return child->finished && !reported(child, "\tnonsense=b");
}

static void record(survey *state, const char *kind, int source, const gpu_os_child *child) {
  gpu_record_start(state->records, kind);
  gpu_record_text(state->records, "name", name_of(state, source));
  gpu_record_end(state->records);
  if (child) gpu_probe_record(child, state->session->probe_seconds, state->records);
}

static void skip(survey *state, int source, const char *reason) {
  char *text = state->result.skipped;
  gpu_append(text, sizeof state->result.skipped, "%s%s: skipped, because %s", text[0] ? "; " : "",
             name_of(state, source), reason);
}

static bool safe_alone(survey *state, int source) {
  const gpu_os_child *child = &state->alone[source];
  bool safe = attempt(state, ONLY(source), &state->alone[source]);
  record(state, "alone", source, child);
  if (!safe)
    skip(state, source,
         child->finished    ? "its answers make no sense"
         : child->timed_out ? "it hangs"
                            : "it crashes");
  return safe;
}

/* With `newcomer` above 0, a failure is put down to that driver. */
static bool safe_together(survey *state, uint64_t set, int newcomer) {
  if ((set & (set - 1)) == 0) return true;
  gpu_os_child child = {0};
  bool safe = attempt(state, set, &child);
  if (!safe && newcomer > 0) {
    record(state, "conflict", newcomer, &child);
    skip(state, newcomer, "it fails beside another driver");
  }
  gpu_text_free(&child.report);
  return safe;
}

/* Whether the driver has platforms, and the loader gave them all. */
static bool loader_finds(const survey *state, int source) {
  const char *line = state->alone[source].report.data;
  bool found = false;
  while (line && (line = strstr(line, "\nplatforms\t"))) {
    char platform[2048] = "";
    gpu_append(platform, sizeof platform, "%.*s\n", (int)strcspn(line + 1, "\n") + 1, line);
    found = reported(&state->alone[0], platform);
    if (!found) break;
    line++;
  }
  return found;
}

/* The drivers that can share a process. Those with a GPU get the first places. */
static uint64_t compatible(survey *state, uint64_t safe) {
  if (safe_together(state, safe, 0)) return safe;
  uint64_t kept = 0;
  for (int with_gpu = 1; with_gpu >= 0; with_gpu--)
    for (int source = 1; source <= state->drivers.count; source++)
      if (safe & ONLY(source) && reported(&state->alone[source], "\ttype=sgpu") == with_gpu &&
          safe_together(state, kept | ONLY(source), source))
        kept |= ONLY(source);
  return kept;
}

static uint64_t choose(survey *state) {
  uint64_t safe = 0, missed = 0, loaded = 0;
  bool all_safe = true;
  for (int source = 1; source <= state->drivers.count; source++) {
    if (safe_alone(state, source))
      safe |= ONLY(source);
    else
      all_safe = false;
    if (reported(&state->alone[source], "\tlibrary=s")) loaded |= ONLY(source);
  }
  /* The loader opens every driver, so one bad driver rules it out. */
  if (all_safe && safe_alone(state, 0)) {
    for (int source = 1; source <= state->drivers.count; source++)
      if (!loader_finds(state, source)) missed |= ONLY(source);
    if (safe_together(state, LOADER | (missed & loaded), 0)) return LOADER | missed;
  }
  return compatible(state, safe);
}

static gpu_bytes key_of(const survey *state) {
  return (gpu_bytes){state->key.data, state->key.size};
}

static bool decide(survey *state) {
  verdict *result = &state->result;
  result->seconds = state->session->probe_seconds;
  result->chosen = choose(state);
  if (!state->stopped && !state->key.failed)
    gpu_cache_put(state->session->cache, key_of(state),
                  (gpu_bytes){(char *)result, sizeof *result});
  return !state->stopped;
}

static bool recall(survey *state) {
  if (state->key.failed) return false;
  size_t size = 0;
  verdict *known = (verdict *)gpu_cache_get(state->session->cache, key_of(state), &size);
  bool valid = known && size == sizeof *known &&
               memchr(known->skipped, '\0', sizeof known->skipped) &&
               known->chosen >> state->drivers.count <= 1;
  if (valid && known->expires) {
    int64_t now = time(NULL);
    valid = known->expires > now && known->expires <= now + RETRY_SECONDS &&
            state->session->probe_seconds <= known->seconds;
  }
  if (valid) state->result = *known;
  free(known);
  return valid;
}

/* The loader drops, without a word, a driver that clashes with this process's own libraries. */
static void explain_dropped(const survey *state, gpu_listing *listing, gpu_error *error) {
  for (int source = 1; source <= state->drivers.count; source++) {
    gpu_error reason;
    if (state->result.chosen & ONLY(source) || gpu_os_library_open(name_of(state, source), &reason))
      continue;
    gpu_listing_skip(listing, name_of(state, source), &reason);
    if (listing->count == 0) gpu_append(error->text, sizeof error->text, "; %s", reason.text);
  }
}

bool gpu_verdict_load(const gpu_session *session, gpu_listing *listing, gpu_error *error) {
  survey *state = survey_open(session, error);
  if (!state) return false;
  bool available = false;
  if (recall(state) || decide(state)) {
    const char *names[MAX_SOURCES + 1];
    list_names(state, state->result.chosen, names);
    gpu_append(listing->skipped, sizeof listing->skipped, "%s", state->result.skipped);
    /* A driver's greeting must not land in the middle of the program's own output. */
    int saved = state->result.prints ? gpu_os_output_divert() : -1;
    available = gpu_opencl.load_drivers(names, NULL, listing, error);
    if (state->result.chosen & LOADER) explain_dropped(state, listing, error);
    gpu_os_output_restore(saved);
  } else if (state->failure.kind == GPU_OUT_OF_MEMORY) {
    *error = state->failure;
  } else {
    available = gpu_opencl.load(listing, error);
  }
  survey_close(state);
  return available;
}

bool gpu_verdict_renew(const gpu_session *session, gpu_records *records, gpu_error *error) {
  survey *state = survey_open(session, error);
  if (!state) return false;
  state->records = records;
  bool decided = decide(state);
  for (int source = 0; source <= state->drivers.count; source++)
    if (state->result.chosen & ONLY(source)) record(state, "chosen", source, NULL);
  if (!decided) *error = state->failure;
  survey_close(state);
  return decided;
}
