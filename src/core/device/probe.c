#include "core/device/probe.h"

#include "backend/opencl/drivers.h"

#include <string.h>

#ifdef _WIN32
#define IMAGE NULL, 0
#else
/* Mach-O has other sections than ELF, and puts an underscore before each of C's names. */
#ifdef __APPLE__
#define SECTION "__TEXT,__const"
#define LABEL(name) "_" #name ":\n"
#else
#define SECTION ".rodata"
#define LABEL(name) #name ":\n"
#endif
/* The size is a word before the image, since Apple's linker need not keep two labels together. */
/* clang-format off */
__asm__(".pushsection " SECTION "\n"
        ".balign 4\n"
        LABEL(gpu_probe_image)
        ".long 2f - 1f\n"
        "1: .incbin \"" GPU_PROBE_FILE "\"\n"
        "2:\n"
        ".popsection");
/* clang-format on */
extern const uint32_t gpu_probe_image[] __attribute__((visibility("hidden")));
#define IMAGE gpu_probe_image + 1, gpu_probe_image[0]
#endif

bool gpu_probe_run(const char *action, const char *backend, const char *const *sources,
                   double seconds, gpu_os_child *child, gpu_error *error) {
  const char *arguments[GPU_MAX_DRIVERS + 5] = {"gpu-probe", action, backend};
  for (int i = 0; sources[i] && i <= GPU_MAX_DRIVERS; i++) arguments[3 + i] = sources[i];
  *child = (gpu_os_child){0};
  if (!gpu_os_child_run(IMAGE, arguments, seconds, child, error)) return false;
  bool began = child->report.data && strstr(child->report.data, GPU_REPORT_BEGIN);
  if (gpu_text_check(&child->report, error)) {
    if (began || child->timed_out) return true;
    gpu_error_set(error, GPU_NOT_ALLOWED, "it %s before it began. %s", child->ending,
                  child->output);
  }
  gpu_text_free(&child->report);
  return false;
}

void gpu_probe_record(const gpu_os_child *child, double seconds, gpu_records *records) {
  if (!records) return;
  if (child->report.data) gpu_text_format(&records->text, "%s\n", child->report.data);
  char waited[64];
  snprintf(waited, sizeof waited, "gave no answer in %g s", seconds);
  gpu_record_start(records, "run");
  gpu_record_text(records, "outcome",
                  child->finished    ? "finished"
                  : child->timed_out ? "hung"
                                     : "crashed");
  gpu_record_text(records, "ending", child->timed_out ? waited : child->ending);
  gpu_record_text(records, "output", child->output);
  gpu_record_end(records);
}
