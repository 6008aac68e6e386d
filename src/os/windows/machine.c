/* Cards through SetupAPI, and the registry. */
#include "os/machine.h"

#include "os/windows/private.h"

#include <cfgmgr32.h>
#include <setupapi.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define CLASSES L"SYSTEM\\CurrentControlSet\\Control\\Class\\"
#define DISPLAY_CLASS L"{4d36e968-e325-11ce-bfc1-08002be10318}"
#define COMPONENT_CLASS L"{5c4c3332-344d-483c-8739-259e934c9cc8}"
#define VALUE_SIZE 2048

/* A string, or a list of them; it is empty where there is none, and ends with two NULs. */
typedef struct {
  wchar_t text[VALUE_SIZE + 2];
} strings;

static const wchar_t *registry_text(const wchar_t *key, const wchar_t *name, strings *value) {
  DWORD size = VALUE_SIZE * sizeof(wchar_t);
  *value = (strings){{0}};
  if (RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, NULL,
                   value->text, &size) != ERROR_SUCCESS)
    *value = (strings){{0}};
  return value->text;
}

typedef struct {
  HDEVINFO set;
  SP_DEVINFO_DATA data;
} device;

static bool property(device *which, DWORD name, void *value, DWORD size) {
  return SetupDiGetDeviceRegistryPropertyW(which->set, &which->data, name, NULL, value, size, NULL);
}

static const wchar_t *property_text(device *which, DWORD name, strings *value) {
  *value = (strings){{0}};
  property(which, name, value->text, VALUE_SIZE * sizeof(wchar_t));
  return value->text;
}

/* The key of a device's driver, or "". */
static const wchar_t *driver_key(device *which, strings *key) {
  strings name;
  *key = (strings){{0}};
  if (property_text(which, SPDRP_DRIVER, &name)[0])
    wcsncat(wcscpy(key->text, CLASSES), name.text, 256);
  return key->text;
}

static void each_device(const wchar_t *enumerator, void (*visit)(device *, void *),
                        void *argument) {
  device which = {SetupDiGetClassDevsW(NULL, enumerator, NULL, DIGCF_ALLCLASSES | DIGCF_PRESENT),
                  {.cbSize = sizeof(SP_DEVINFO_DATA)}};
  if (which.set == INVALID_HANDLE_VALUE) return;
  for (DWORD index = 0; SetupDiEnumDeviceInfo(which.set, index, &which.data); index++)
    visit(&which, argument);
  SetupDiDestroyDeviceInfoList(which.set);
}

/* The four hex digits after a label in any of the ids, as "PCI\VEN_10DE&DEV_1CB3&CC_0300". */
static unsigned id_part(const wchar_t *ids, const wchar_t *label) {
  for (; *ids; ids += wcslen(ids) + 1) {
    const wchar_t *found = wcsstr(ids, label);
    wchar_t digits[5] = L"";
    if (found) return (unsigned)wcstoul(wcsncat(digits, found + wcslen(label), 4), NULL, 16);
  }
  return 0;
}

typedef struct {
  void (*visit)(const gpu_os_card *, void *);
  void *argument;
} card_visitor;

static void examine(device *which, void *argument) {
  strings value, key;
  const wchar_t *ids = property_text(which, SPDRP_HARDWAREID, &value);
  gpu_os_card card = {.vendor = id_part(ids, L"VEN_"), .device = id_part(ids, L"DEV_")};
  card.kind = id_part(ids, L"CC_");
  if (!card.kind) card.kind = id_part(property_text(which, SPDRP_COMPATIBLEIDS, &value), L"CC_");
  if (card.kind >> 8 != 0x03 && card.kind >> 8 != 0x12) return;
  DWORD bus, address;
  if (property(which, SPDRP_BUSNUMBER, &bus, sizeof bus) &&
      property(which, SPDRP_ADDRESS, &address, sizeof address))
    gpu_append(card.address, sizeof card.address, "%04lx:%02lx:%02lx.%lx", bus >> 8, bus & 0xff,
               address >> 16, address & 0xffff);
  gpu_windows_narrow(property_text(which, SPDRP_DEVICEDESC, &value), card.name, sizeof card.name);
  gpu_windows_narrow(property_text(which, SPDRP_SERVICE, &value), card.driver, sizeof card.driver);
  if (driver_key(which, &key)[0]) {
    gpu_windows_narrow(registry_text(key.text, L"DriverVersion", &value), card.driver_version,
                       sizeof card.driver_version);
    gpu_windows_narrow(registry_text(key.text, L"DriverDate", &value), card.driver_date,
                       sizeof card.driver_date);
  }
  ULONG status = 0, problem = 0;
  if (CM_Get_DevNode_Status(&status, &problem, which->data.DevInst, 0) == CR_SUCCESS &&
      status & DN_HAS_PROBLEM)
    card.problem = problem;
  const card_visitor *caller = argument;
  caller->visit(&card, caller->argument);
}

void gpu_os_cards(void (*visit)(const gpu_os_card *card, void *argument), void *argument) {
  each_device(L"PCI", examine, &(card_visitor){visit, argument});
}

typedef struct {
  const char *name;
  gpu_os_text_visitor visit;
  void *argument;
} value_visitor;

static void visit_driver_key(device *which, void *argument) {
  const value_visitor *caller = argument;
  strings key, value;
  if (!driver_key(which, &key)[0]) return;
  const wchar_t *kind = key.text + wcslen(CLASSES);
  if (_wcsnicmp(kind, DISPLAY_CLASS, wcslen(DISPLAY_CLASS)) != 0 &&
      _wcsnicmp(kind, COMPONENT_CLASS, wcslen(COMPONENT_CLASS)) != 0)
    return;
  wchar_t name[GPU_PATH_SIZE];
  char place[512] = "HKLM\\", text[GPU_PATH_SIZE];
  gpu_append(place, sizeof place, "%s", gpu_windows_narrow(key.text, text, sizeof text));
  const wchar_t *at = registry_text(key.text, gpu_windows_widen(caller->name, name), &value);
  for (; *at; at += wcslen(at) + 1)
    caller->visit(place, gpu_windows_narrow(at, text, sizeof text), caller->argument);
}

void gpu_os_adapter_values(const char *name, gpu_os_text_visitor visit, void *argument) {
  each_device(NULL, visit_driver_key, &(value_visitor){name, visit, argument});
}

void gpu_os_registry_values(const char *key, bool other_view, gpu_os_value_visitor visit,
                            void *argument) {
  gpu_os_system system;
  gpu_os_describe(&system);
  bool narrow = (sizeof(void *) == 4) != other_view, two_views = strstr(system.processor, "64");
  wchar_t wide[GPU_PATH_SIZE];
  HKEY opened;
  if ((other_view && !two_views) ||
      RegOpenKeyExW(HKEY_LOCAL_MACHINE, gpu_windows_widen(key, wide), 0,
                    KEY_QUERY_VALUE | (narrow ? KEY_WOW64_32KEY : KEY_WOW64_64KEY),
                    &opened) != ERROR_SUCCESS)
    return;
  char place[512] = "", name[GPU_PATH_SIZE];
  int first = (int)strcspn(key, "\\");
  gpu_append(place, sizeof place, "HKLM\\%.*s%s%s", first, key,
             narrow && two_views ? "\\WOW6432Node" : "", key + first);
  LSTATUS status = ERROR_SUCCESS;
  for (DWORD index = 0; status == ERROR_SUCCESS || status == ERROR_MORE_DATA; index++) {
    DWORD length = GPU_PATH_SIZE, type = 0, value = 0, size = sizeof value;
    status = RegEnumValueW(opened, index, wide, &length, NULL, &type, (BYTE *)&value, &size);
    if (status == ERROR_SUCCESS && type == REG_DWORD)
      visit(place, gpu_windows_narrow(wide, name, sizeof name), value, argument);
  }
  RegCloseKey(opened);
}

void gpu_os_describe(gpu_os_system *system) {
  *system = (gpu_os_system){.name = "windows"};
  strings value;
  char build[32];
  /* The functions that give the version give an old one to a program with no manifest. */
  registry_text(L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion", L"CurrentBuildNumber", &value);
  gpu_append(system->release, sizeof system->release, "build %s",
             gpu_windows_narrow(value.text, build, sizeof build));
  SYSTEM_INFO native;
  GetNativeSystemInfo(&native);
  WORD kind = native.wProcessorArchitecture;
  gpu_append(system->processor, sizeof system->processor, "%s",
             kind == PROCESSOR_ARCHITECTURE_AMD64   ? "x86-64"
             : kind == PROCESSOR_ARCHITECTURE_INTEL ? "x86"
                                                    : "arm64");
  value = (strings){{0}};
  GetSystemDirectoryW(value.text, VALUE_SIZE);
  gpu_windows_narrow(value.text, system->folder, sizeof system->folder);
}

void gpu_os_node_examine(const char *path, gpu_os_node *node) {
  (void)path;
  *node = (gpu_os_node){0};
}

void gpu_os_boot_stamp(char *text, size_t size) {
  (void)text;
  (void)size;
}

void gpu_os_variables(void (*visit)(const char *entry, void *argument), void *argument) {
  wchar_t *all = GetEnvironmentStringsW();
  char entry[GPU_PATH_SIZE];
  for (const wchar_t *at = all; at && *at; at += wcslen(at) + 1)
    visit(gpu_windows_narrow(at, entry, sizeof entry), argument);
  if (all) FreeEnvironmentStringsW(all);
}
