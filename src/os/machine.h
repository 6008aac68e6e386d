/* What the system says about its hardware and its libraries, with no driver's help. */
#ifndef GPU_OS_MACHINE_H
#define GPU_OS_MACHINE_H

#include "os/os.h"

/* A display or compute device on the PCI bus, or a switch between NVIDIA cards. What the system
 * does not say is "" or 0. */
typedef struct {
  char address[24], name[256];
  unsigned vendor, device;
  unsigned kind; /* the PCI class and subclass: 0x0300 is a VGA controller */
  char driver[128], driver_version[64], driver_date[32];
  unsigned problem; /* the code that Device Manager shows */
} gpu_os_card;

void gpu_os_cards(void (*visit)(const gpu_os_card *card, void *argument), void *argument);

/* Whether one of them is a GPU of NVIDIA, AMD or Intel. */
bool gpu_os_has_gpu(void);

typedef struct {
  const char *name; /* "linux", "macos" or "windows" */
  char release[128];
  char processor[32];         /* the system's, which a 32-bit program's is not */
  char folder[GPU_PATH_SIZE]; /* System32, on Windows */
} gpu_os_system;

void gpu_os_describe(gpu_os_system *system);

/* What this program is built for: "x86-64", "x86", "arm64", and so on. */
extern const char gpu_os_processor[];

/* A device file, as this user meets it. All zeros for one that does not exist. */
typedef struct {
  /* What reading and writing it gives: 0, EACCES, or EPERM, which Linux gives for a device that the
   * process's control group has no rule for. */
  int refusal;
  unsigned mode;    /* its permission bits */
  bool mode_allows; /* those bits let this user read and write */
  char group[128];
} gpu_os_node;

void gpu_os_node_examine(const char *path, gpu_os_node *node);

/* Adds text that changes when the machine restarts, where the system has such a thing. */
void gpu_os_boot_stamp(char *text, size_t size);

/* Calls `visit` with each "NAME=value" of the environment. */
void gpu_os_variables(void (*visit)(const char *entry, void *argument), void *argument);

/* Libraries */

typedef bool (*gpu_os_path_visitor)(const char *path, void *argument);

/* Calls `visit` with each path where a library may be, in the loader's order, until it returns
 * true. Folders for other processors' libraries are among them. */
bool gpu_os_library_search(const char *name, gpu_os_path_visitor visit, void *argument);

/* The first of those files that suits this program, or else the first that exists. */
bool gpu_os_library_find(const char *name, char path[GPU_PATH_SIZE]);

/* False, with the code ENOEXEC, when the file's ELF or PE header is for another processor. */
bool gpu_os_library_fits(const char *path, gpu_error *error);

#ifdef _WIN32
/* Calls `visit` with each DWORD below a key of HKEY_LOCAL_MACHINE, as programs of this bitness or
 * of the other one see it. `key` comes back as the Registry Editor spells it. */
typedef void (*gpu_os_value_visitor)(const char *key, const char *name, uint32_t value,
                                     void *argument);
void gpu_os_registry_values(const char *key, bool other_view, gpu_os_value_visitor visit,
                            void *argument);

/* Calls `visit` with each string of the value `name`, under the key of each display adapter and
 * each software component that is present. */
typedef void (*gpu_os_text_visitor)(const char *key, const char *text, void *argument);
void gpu_os_adapter_values(const char *name, gpu_os_text_visitor visit, void *argument);
#endif

#endif
