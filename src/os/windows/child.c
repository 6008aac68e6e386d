#include "os/child.h"

#include "os/windows/private.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#define MAX_COMMAND 32768

enum { REPORT_IN, OUTPUT_IN, REPORT_OUT, OUTPUT_OUT, HANDLE_COUNT };

/* As the C runtime reads it: backslashes are special only before a quote. */
static void add_argument(gpu_text *command, const char *argument) {
  gpu_text_format(command, "%s\"", command->size ? " " : "");
  for (const char *at = argument; *at; at++) {
    char after = at[strspn(at, "\\")];
    bool escaped = *at == '"' || (*at == '\\' && (after == '"' || after == '\0'));
    gpu_text_format(command, "%s%c", escaped ? "\\" : "", *at);
  }
  gpu_text_format(command, "\"");
}

static wchar_t *command_line(const char *const *arguments) {
  gpu_text command = {0};
  while (*arguments) add_argument(&command, *arguments++);
  wchar_t *wide = command.failed ? NULL : calloc(MAX_COMMAND, sizeof *wide);
  if (wide) MultiByteToWideChar(CP_UTF8, 0, command.data, -1, wide, MAX_COMMAND - 1);
  gpu_text_free(&command);
  return wide;
}

static bool open_pipes(HANDLE all[HANDLE_COUNT]) {
  for (int i = 0; i < 2; i++)
    if (!CreatePipe(&all[REPORT_IN + i], &all[REPORT_OUT + i], NULL, 65536) ||
        !SetHandleInformation(all[REPORT_OUT + i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))
      return false;
  return true;
}

/* The child inherits its two pipes and none of the host's handles, and starts suspended. */
static DWORD spawn(const char *path, const char *const *arguments, HANDLE all[HANDLE_COUNT],
                   PROCESS_INFORMATION *process) {
  uint64_t room[64];
  SIZE_T size = sizeof room;
  STARTUPINFOEXW start = {.lpAttributeList = (LPPROC_THREAD_ATTRIBUTE_LIST)room};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdOutput = all[REPORT_OUT];
  start.StartupInfo.hStdError = all[OUTPUT_OUT];
  if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) return GetLastError();
  wchar_t wide[GPU_PATH_SIZE], *command = command_line(arguments);
  DWORD flags = EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS | CREATE_SUSPENDED;
  bool started =
      command &&
      UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                all + REPORT_OUT, 2 * sizeof(HANDLE), NULL, NULL) &&
      CreateProcessW(gpu_windows_widen(path, wide), command, NULL, NULL, TRUE, flags, NULL, NULL,
                     &start.StartupInfo, process);
  DWORD code = started ? 0 : command ? GetLastError() : ERROR_NOT_ENOUGH_MEMORY;
  DeleteProcThreadAttributeList(start.lpAttributeList);
  free(command);
  return code;
}

static bool receive(HANDLE all[HANDLE_COUNT], gpu_os_child *child) {
  bool received = false;
  for (int i = REPORT_IN; i <= OUTPUT_IN; i++) {
    char bytes[16384];
    DWORD count = 0;
    if (!PeekNamedPipe(all[i], NULL, 0, NULL, &count, NULL) || count == 0 ||
        !ReadFile(all[i], bytes, count < sizeof bytes ? count : sizeof bytes, &count, NULL))
      continue;
    gpu_os_child_receive(child, i == REPORT_IN, bytes, count);
    received = true;
  }
  return received;
}

static void watch(HANDLE process, HANDLE all[HANDLE_COUNT], double seconds, gpu_os_child *child) {
  double deadline = gpu_os_now() + seconds;
  bool running = true;
  while (running && !child->finished && gpu_os_now() < deadline)
    running = WaitForSingleObject(process, receive(all, child) ? 0 : 5) == WAIT_TIMEOUT;
  for (int i = 0; i < 16 && receive(all, child); i++) continue;
  child->timed_out = running && !child->finished;
  DWORD status = 0;
  if (running) {
    TerminateProcess(process, 1);
    WaitForSingleObject(process, 2000);
  } else if (!child->finished && GetExitCodeProcess(process, &status)) {
    gpu_append(child->ending, sizeof child->ending,
               status >> 31 ? "died of exception 0x%08lX%s" : "exited with status %lu%s", status,
               status == EXCEPTION_ACCESS_VIOLATION ? " (access violation)" : "");
  }
}

bool gpu_os_child_run(const void *image, size_t size, const char *const *arguments, double seconds,
                      gpu_os_child *child, gpu_error *error) {
  (void)image;
  (void)size;
  char path[GPU_PATH_SIZE];
  bool located = gpu_windows_module_folder(gpu_windows_own_module(), path);
  gpu_append(path, sizeof path, "gpu-probe.exe");
  HANDLE all[HANDLE_COUNT] = {NULL};
  PROCESS_INFORMATION process = {0};
  DWORD code = !located          ? ERROR_FILE_NOT_FOUND
               : open_pipes(all) ? spawn(path, arguments, all, &process)
                                 : GetLastError();
  if (code == 0) {
    /* Closing the job, as this process's own end does, ends the child and all that it started. */
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, process.hProcess);
    ResumeThread(process.hThread);
    watch(process.hProcess, all, seconds, child);
    CloseHandle(process.hThread);
    CloseHandle(process.hProcess);
    if (job) CloseHandle(job);
  }
  for (int i = 0; i < HANDLE_COUNT; i++)
    if (all[i]) CloseHandle(all[i]);
  if (code == 0) return true;
  gpu_error_set(error, GPU_NOT_ALLOWED, "%s: ", path);
  gpu_windows_explain(code, error->text, sizeof error->text);
  return false;
}

static LONG WINAPI die_quietly(EXCEPTION_POINTERS *exception) {
  TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
  return EXCEPTION_EXECUTE_HANDLER;
}

static bool read_arguments(int *count, char ***arguments) {
  /* Linking shell32 would load the whole shell into every program that uses the module. */
  gpu_error ignored;
  void *shell = gpu_os_library_open("shell32.dll", &ignored);
  void *address = shell ? gpu_os_library_symbol(shell, "CommandLineToArgvW") : NULL;
  wchar_t **(WINAPI * split)(const wchar_t *, int *);
  memcpy(&split, &address, sizeof address);
  wchar_t **wide = split ? split(GetCommandLineW(), count) : NULL;
  *arguments = wide ? calloc((size_t)*count + 1, sizeof(char *) + GPU_PATH_SIZE) : NULL;
  for (int i = 0; *arguments && i < *count; i++) {
    (*arguments)[i] = (char *)(*arguments + *count + 1) + (size_t)i * GPU_PATH_SIZE;
    gpu_windows_narrow(wide[i], (*arguments)[i], GPU_PATH_SIZE);
  }
  return *arguments != NULL;
}

FILE *gpu_os_child_begin(int *count, char ***arguments) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetUnhandledExceptionFilter(die_quietly);
  int report = gpu_os_output_divert();
  setvbuf(stdout, NULL, _IONBF, 0);
  setvbuf(stderr, NULL, _IONBF, 0);
  if (report < 0 || !read_arguments(count, arguments)) return NULL;
  _setmode(report, _O_BINARY);
  return _fdopen(report, "wb");
}

void gpu_os_child_end(void) {
  TerminateProcess(GetCurrentProcess(), 0);
  abort();
}

void gpu_os_variable_unset(const char *name) {
  char entry[128] = "";
  gpu_append(entry, sizeof entry, "%s=", name);
  _putenv(entry);
}

int gpu_os_output_divert(void) {
  fflush(stdout);
  /* A program with no console has negative numbers here. */
  int saved = _fileno(stdout) < 0 || _fileno(stderr) < 0 ? -1 : _dup(_fileno(stdout));
  if (saved >= 0) _dup2(_fileno(stderr), _fileno(stdout));
  return saved;
}

void gpu_os_output_restore(int saved) {
  if (saved < 0) return;
  fflush(stdout);
  _dup2(saved, _fileno(stdout));
  _close(saved);
}
