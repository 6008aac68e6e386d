#include "os/child.h"

#include "os/posix/private.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPORT_IN, REPORT_OUT, OUTPUT_IN, OUTPUT_OUT, DESCRIPTOR_COUNT };

int gpu_posix_above_standard(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  int higher = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return higher;
}

static bool open_pipes(int all[DESCRIPTOR_COUNT]) {
  bool opened = gpu_posix_pipe(all + REPORT_IN) && gpu_posix_pipe(all + OUTPUT_IN);
  for (int i = 0; opened && i < DESCRIPTOR_COUNT; i++) {
    all[i] = gpu_posix_above_standard(all[i]);
    opened = all[i] >= 0;
  }
  return opened;
}

/* In a session of its own, the child has no terminal to write to and no Ctrl-C to die of. */
static int spawn(const char *path, const int all[DESCRIPTOR_COUNT], const char *const *arguments,
                 pid_t *process) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none, every;
  sigemptyset(&none);
  sigfillset(&every);
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &every);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  int code = posix_spawn_file_actions_adddup2(&actions, all[REPORT_OUT], STDOUT_FILENO);
  if (!code) code = posix_spawn_file_actions_adddup2(&actions, all[OUTPUT_OUT], STDERR_FILENO);
  if (!code) code = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  if (!code)
    code = posix_spawn(process, path, &actions, &attributes, (char **)arguments,
                       gpu_posix_environment());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

/* Whether anything came within the time. */
static bool receive(struct pollfd pipes[2], int milliseconds, gpu_os_child *child) {
  bool received = false;
  if (poll(pipes, 2, milliseconds) <= 0) return false;
  for (int i = 0; i < 2; i++) {
    if (!pipes[i].revents) continue;
    char bytes[16384];
    ssize_t count = read(pipes[i].fd, bytes, sizeof bytes);
    if (count > 0) gpu_os_child_receive(child, i == 0, bytes, (size_t)count);
    if (count == 0) pipes[i].fd = -1;
    received |= count > 0;
  }
  return received;
}

static void describe_ending(int status, gpu_os_child *child) {
  char *text = child->ending;
  child->killed = status != -1 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (status == -1)
    gpu_append(text, sizeof child->ending, "ended");
  else if (WIFSIGNALED(status))
    gpu_append(text, sizeof child->ending, "died of signal %d (%s)", WTERMSIG(status),
               strsignal(WTERMSIG(status)));
  else
    gpu_append(text, sizeof child->ending, "exited with status %d", WEXITSTATUS(status));
}

/* A driver may start a process that keeps the pipes open, so their end is not waited for. */
static void watch(pid_t process, const int all[DESCRIPTOR_COUNT], double seconds,
                  gpu_os_child *child) {
  struct pollfd pipes[2] = {{all[REPORT_IN], POLLIN, 0}, {all[OUTPUT_IN], POLLIN, 0}};
  double deadline = gpu_os_now() + seconds;
  int status = -1;
  bool running = true;
  while (running && !child->finished && gpu_os_now() < deadline) {
    receive(pipes, pipes[0].fd < 0 ? 1 : 20, child);
    running = waitpid(process, &status, WNOHANG) == 0;
  }
  for (int i = 0; i < 16 && receive(pipes, 0, child); i++) continue;
  child->timed_out = running && !child->finished;
  if (!running && !child->finished) describe_ending(status, child);
  if (!running) return;
  kill(-process, SIGKILL);
  /* A process that is stuck inside a kernel driver does not die even of that. */
  for (deadline = gpu_os_now() + 2;
       waitpid(process, NULL, WNOHANG) == 0 && gpu_os_now() < deadline;)
    gpu_os_sleep(0.0005);
}

bool gpu_os_child_run(const void *image, size_t size, const char *const *arguments, double seconds,
                      gpu_os_child *child, gpu_error *error) {
  int all[DESCRIPTOR_COUNT] = {-1, -1, -1, -1};
  pid_t process = 0;
  gpu_posix_program program;
  bool ready = gpu_posix_program_open(image, size, &program) && open_pipes(all);
  int code = ready ? spawn(program.path, all, arguments, &process) : errno ? errno : EIO;
  if (code == 0) {
    close(all[REPORT_OUT]);
    close(all[OUTPUT_OUT]);
    all[REPORT_OUT] = all[OUTPUT_OUT] = -1;
    watch(process, all, seconds, child);
  }
  for (int i = 0; i < DESCRIPTOR_COUNT; i++)
    if (all[i] >= 0) close(all[i]);
  gpu_posix_program_close(&program);
  return code == 0 || gpu_fail(error, GPU_NOT_ALLOWED, "starting it from %s failed: %s",
                               gpu_posix_program_place, strerror(code));
}

FILE *gpu_os_child_begin(int *count, char ***arguments) {
  (void)count;
  (void)arguments;
  gpu_posix_end_with_parent();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  int report = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, NULL, _IONBF, 0);
  return fdopen(report, "w");
}

void gpu_os_child_end(void) {
  _exit(0);
}

void gpu_os_variable_unset(const char *name) {
  unsetenv(name);
}

int gpu_os_output_divert(void) {
  fflush(stdout);
  int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (saved >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
  return saved;
}

void gpu_os_output_restore(int saved) {
  if (saved < 0) return;
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);
}
