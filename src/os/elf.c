#include "os/elf.h"

#ifdef __linux__

#include "os/machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 256 /* of the dynamic section */

static bool read_at(FILE *file, uint64_t offset, void *to, size_t size) {
  return offset <= LONG_MAX && fseek(file, (long)offset, SEEK_SET) == 0 &&
         fread(to, size, 1, file) == 1;
}

static bool read_section(FILE *file, const ElfW(Ehdr) * header, size_t index,
                         ElfW(Shdr) * section) {
  return read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static void read_text(FILE *file, uint64_t offset, char text[GPU_PATH_SIZE]) {
  size_t length = 0;
  if (offset <= LONG_MAX && fseek(file, (long)offset, SEEK_SET) == 0)
    for (int letter; length < GPU_PATH_SIZE - 1 && (letter = getc(file)) > 0;)
      text[length++] = (char)letter;
  text[length] = '\0';
}

/* Folders that are relative, or that hold another of the loader's variables, are left out. */
static void set_folders(gpu_elf_library *library, const char *path, const char *list) {
  const char *slash = strrchr(path, '/');
  library->folders[0] = '\0';
  for (size_t length; *(list += strspn(list, ":")); list += length) {
    length = strcspn(list, ":");
    size_t origin = strncmp(list, "$ORIGIN", 7) == 0     ? 7
                    : strncmp(list, "${ORIGIN}", 9) == 0 ? 9
                                                         : 0;
    if ((origin ? !slash : list[0] != '/') || memchr(list + origin, '$', length - origin)) continue;
    gpu_append(library->folders, sizeof library->folders,
               "%.*s%.*s:", origin ? (int)(slash - path) : 0, path, (int)(length - origin),
               list + origin);
  }
}

static void read_entries(FILE *file, const char *path, const ElfW(Shdr) * dynamic, uint64_t texts,
                         gpu_elf_library *library) {
  ElfW(Dyn) entries[MAX_ENTRIES];
  size_t count = gpu_smaller(dynamic->sh_size / sizeof entries[0], MAX_ENTRIES);
  if (!read_at(file, dynamic->sh_offset, entries, count * sizeof entries[0])) return;
  bool has_runpath = false; /* which overrides DT_RPATH */
  for (const ElfW(Dyn) *entry = entries; entry < entries + count && entry->d_tag; entry++) {
    bool is_rpath = entry->d_tag == DT_RPATH && !has_runpath;
    if (entry->d_tag != DT_NEEDED && entry->d_tag != DT_RUNPATH && !is_rpath) continue;
    char text[GPU_PATH_SIZE];
    read_text(file, texts + entry->d_un.d_val, text);
    if (entry->d_tag == DT_NEEDED) {
      gpu_append(library->needed, sizeof library->needed, "%s:", text);
    } else {
      set_folders(library, path, text);
      library->is_rpath = is_rpath;
      has_runpath = !is_rpath;
    }
  }
}

bool gpu_elf_read(const char *path, gpu_elf_library *library) {
  memset(library, 0, sizeof *library);
  gpu_error ignored;
  uint64_t size;
  FILE *file = gpu_os_library_fits(path, &ignored) ? gpu_os_file_open(path, &size, &ignored) : NULL;
  if (!file) return false;
  ElfW(Ehdr) header;
  ElfW(Shdr) section, texts;
  bool valid = read_at(file, 0, &header, sizeof header) &&
               memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ehsize == sizeof header;
  for (size_t i = 0; valid && i < header.e_shnum && read_section(file, &header, i, &section); i++) {
    if (section.sh_type == SHT_GNU_verdef) library->versions = section.sh_info;
    if (section.sh_type == SHT_DYNSYM) library->symbols = section.sh_size / sizeof(ElfW(Sym));
    if (section.sh_type == SHT_DYNAMIC && read_section(file, &header, section.sh_link, &texts))
      read_entries(file, path, &section, texts.sh_offset, library);
  }
  fclose(file);
  return valid;
}

bool gpu_elf_is_loaded(const char *name) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  dlerror();
  return library != NULL;
}

void gpu_elf_real_path(const char *path, char real[GPU_PATH_SIZE]) {
  if (!realpath(path, real)) snprintf(real, GPU_PATH_SIZE, "%s", path);
}

#else

void gpu_elf_real_path(const char *path, char real[GPU_PATH_SIZE]) {
  snprintf(real, GPU_PATH_SIZE, "%s", path);
}

bool gpu_elf_read(const char *path, gpu_elf_library *library) {
  (void)path;
  (void)library;
  return false;
}

bool gpu_elf_is_loaded(const char *name) {
  (void)name;
  return false;
}

#endif
