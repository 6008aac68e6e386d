/* Core's records. They point at each other, so they are declared together, below all the code. */
#ifndef GPU_CORE_TYPES_H
#define GPU_CORE_TYPES_H

#include "backend/backend.h"
#include "base/element.h"

#define GPU_PATIENCE 2.0 /* seconds that closing and exit wait for queued work */

typedef struct gpu_session gpu_session;
typedef struct gpu_context gpu_context;
typedef struct gpu_stream gpu_stream;
typedef struct gpu_block gpu_block;
typedef struct gpu_module gpu_module;

/* Streams */

/* For each context, its main one included. Owners beyond that share. */
#define GPU_MAX_STREAMS 16

#define GPU_RECENT_FENCES 8

/* A point in a stream that can be waited for on its own. All zeros is one that has been reached. */
typedef struct {
  void *event;
  uint64_t sequence;
  bool timed;
} gpu_fence;

/* The record in which Lua kernels report; stream/status.h has its layout. */
typedef struct {
  void *record, *mirror;
  uint64_t *words; /* the mirror's address */
  /* The mirror has two places for the words before the lines. After a failure is reported the
   * other is used, since copies that still show that failure may be on their way. */
  int head;
  bool armed, prints; /* a kernel queued since the last report can write it; can print */
  bool stale;         /* it may have changed since the last copy was queued */
} gpu_status;

/* Pinned memory for copies, in two halves: the CPU fills one while the device works on the other.
 */
typedef struct {
  void *handle;
  char *address;
  size_t half_size, position;
  int half;
  gpu_fence left[2]; /* when each half was last left */
} gpu_staging;

/* A queue of commands that run in order. */
struct gpu_stream {
  gpu_context *context;
  void *handle;
  int number;    /* its place in the context; the main one has 0 */
  bool borrowed; /* the host's own */
  bool timed;    /* its events can be */
  bool launched; /* a kernel's printed text may be waiting in the driver */
  bool detoured; /* work that was meant for it went to the main one */
  void *retired; /* its handle before it was timed; destroying that may wait for its work */
  size_t owners;
  uint64_t queued, completed;        /* each command gets the next number */
  uint64_t awaited[GPU_MAX_STREAMS]; /* the commands of the others that its end follows */
  gpu_fence recent[GPU_RECENT_FENCES];
  int oldest;            /* of `recent` */
  gpu_fence throttle[2]; /* the older is waited for, so that few enough commands are in flight */
  gpu_status status;
  gpu_staging staging;
};

typedef struct gpu_event {
  gpu_stream *stream;
  gpu_fence fence;
  struct gpu_event *next, *next_free;
} gpu_event;

/* Memory */

/* All zeros is a block that only we know. */
typedef struct {
  bool known;   /* the host has its handle */
  bool foreign; /* the host owns it */
  bool read_only;
  bool was_lent;
  size_t acquired;
  size_t loans; /* under the contexts' lock, as is `orphaned` */
  bool orphaned;
  void (*release)(void *user);
  void *user;
} gpu_share;

/* What fusing and recording know of a block. */
enum {
  GPU_UNBORN = 1,   /* it has a size, and gets its memory only when that is needed */
  GPU_HELD = 2,     /* the graph of a fused call is one of its holders */
  GPU_AWAITED = 4,  /* an operation in that graph may write it */
  GPU_UNPLAYED = 8, /* a recording made it, and has not been replayed */
  GPU_MADE = 16,    /* a fused call made it, and it may end with that call */
  GPU_FREED = 32,   /* it is left to the graph alone */
  GPU_UNSETTLED = GPU_UNBORN | GPU_HELD | GPU_UNPLAYED
};

/* One allocation of the driver. The record outlives the memory, so a holder that kept the
 * `generation` can always tell whether the block is still its own. */
struct gpu_block {
  gpu_context *context;
  void *handle;
  unsigned marks;
  int cell;           /* its number in the graph, while it is GPU_HELD */
  char *pinned;       /* its address if it is pinned memory, else NULL */
  gpu_module *module; /* for a module's variable, which the pool does not own */
  gpu_image *image;   /* for a texture's memory, which only kernels and whole copies can reach */
  size_t size;
  uint64_t generation;
  size_t holders;
  uint64_t stamp;      /* changes with each write */
  uint64_t revision;   /* the same, but when the script asks for a write that is held or recorded */
  uint64_t recording;  /* the number of the one that made it, or 0 */
  gpu_block *original; /* that a held copy fills it from */
  uint64_t copied_at;  /* the sum of their two revisions then */
  gpu_block *next_free, *next;
  gpu_share share;
  /* Its uses since the last write, that included. They outlast its holders, so the next one's
   * commands follow them. */
  unsigned users; /* a bit for each stream */
  int writer;
  uint64_t last_write, last_use[GPU_MAX_STREAMS];
};

typedef struct {
  gpu_block *block;
  size_t offset, bytes;
} gpu_range;

/* Eight sizes for each power of two. */
#define GPU_SIZE_CLASSES (8 * 64)

typedef struct {
  bool pinned;
  gpu_block *free[GPU_SIZE_CLASSES];
  gpu_block *images; /* free ones, the latest first */
  uint64_t used, cached, peak, recorded;
  uint64_t survived; /* in use after the owner last collected its garbage */
  uint64_t slack;    /* how much may be taken before the next collection; 0 before the first */
  uint64_t reserve;  /* what may be held for a program that frees its own buffers */
  uint64_t capacity; /* what the pool holds and could still get; 0 if that must be asked again */
} gpu_pool;

/* Copies of the device's memory, for reading single elements. */
typedef struct {
  struct gpu_cached_page {
    uint64_t stamp, last_hit;
    size_t offset;
    char *data;
  } pages[8];
  uint64_t hits;
} gpu_read_cache;

/* Programs */

typedef enum {
  GPU_PARAMETER_SCALAR,
  GPU_PARAMETER_VECTOR,
  GPU_PARAMETER_BOOLEAN,
  GPU_PARAMETER_STRUCT,
  GPU_PARAMETER_POINTER,
  GPU_PARAMETER_LOCAL,
  GPU_PARAMETER_IMAGE,   /* of OpenCL C; its lanes are its dimensions */
  GPU_PARAMETER_SAMPLER, /* likewise of OpenCL C */
  GPU_PARAMETER_OBJECT   /* a texture object of C++, or if it is writable a surface object */
} gpu_parameter_kind;

typedef struct {
  gpu_parameter_kind kind;
  gpu_type type; /* GPU_TYPE_COUNT where any will do */
  int lanes;
  size_t size, alignment; /* of the value, or of what is pointed to */
  bool writable;
  char name[64];
} gpu_parameter;

typedef struct gpu_kernel {
  gpu_module *module;
  gpu_function function;
  char name[128];
  bool translated;   /* OpenCL C on CUDA or HIP */
  bool whole_groups; /* CUDA C++: the size is rounded up */
  bool cooperative;  /* has shared memory or barriers */
  bool grouped;      /* asks about its group */
  size_t group[3];   /* as declared in the source, or zeros */
  uint64_t noted;    /* one more than the context's epoch that has its name */
  uint64_t tag;      /* how a Lua kernel signs the status record */
  char *sites;       /* its templates, each ended by a NUL; the kernel owns them */
  size_t sites_size;
  int status, seed, draw; /* the arguments, from 1, that core fills in; or 0 */
  bool redraws;           /* it takes the random numbers of the last launch that drew any */
  bool prints;            /* through the status record */
  bool silent;            /* it is known not to call printf */
  bool is_operation;      /* it is the module's own, and uses only its arguments' memory */
  struct gpu_kernel *next;
  int count;
  gpu_parameter parameters[];
} gpu_kernel;

struct gpu_module {
  gpu_context *context;
  void *handle;
  size_t holders;
  bool has_variables; /* that a buffer has reached */
  gpu_kernel *kernels;
  gpu_module *next;
};

/* A job stays in place until it is done, or its worker is closed. */
typedef struct gpu_job {
  void (*run)(struct gpu_job *job);
  gpu_os_flag done;
  struct gpu_job *next;
} gpu_job;

typedef struct gpu_worker {
  gpu_job *waiting;
  bool running, started;
  gpu_os_thread thread;
  struct gpu_worker *next; /* among those whose thread has not been joined */
} gpu_worker;

/* Recordings and timing */

/* A backend's graph. Destroying one is left to a time when the streams are idle. */
typedef struct gpu_graph {
  void *handle;
  int stream; /* whose status record its kernels write */
  bool dropped;
  struct gpu_graph *sibling, *next;
} gpu_graph;

typedef struct gpu_recorded {
  enum {
    GPU_RECORDED_LAUNCH,
    GPU_RECORDED_PRODUCT,
    GPU_RECORDED_UPLOAD,
    GPU_RECORDED_COPY,
    GPU_RECORDED_FILL
  } kind;
  gpu_kernel *kernel;
  gpu_launch launch;
  gpu_range to, from;
  void *data; /* the product; or what is uploaded, or the pattern, of `from.bytes` */
  int block_count;
  gpu_block **blocks; /* NULL where an argument is no buffer */
  uint64_t *generations;
  size_t run; /* commands from this one on that can be one graph; 0 inside such a run */
  gpu_graph *graphs;
  struct gpu_recorded *next;
  /* This list passes over a launch that repeats the kernel and the blocks of one shortly before it
   * in its run. A replay of a loop then has little to look at before the device can start. */
  struct gpu_recorded *next_distinct;
} gpu_recorded;

typedef struct gpu_recording {
  gpu_session *session;
  gpu_context *context; /* of its first command, unless it was given */
  gpu_recorded *first, *last, *run_start, *last_distinct;
  gpu_recorded *recent[8];  /* the last distinct launches of the run, the newest first */
  gpu_block *workspaces[2]; /* that its products take in turns, and hold */
  size_t count, bytes, products;
  uint64_t number; /* among the session's, from 1 */
  bool played;
  bool of_finalizer;
  struct gpu_recording *outer; /* the one whose making that finalizer interrupted */
  struct gpu_recording *next, **link;
} gpu_recording;

typedef struct {
  int depth;        /* calls that time, which nest */
  int tracing;      /* those of them that want the spans */
  int of_finalizer; /* those of them that a finalizer started */
  double start;
  /* For each command, as string.unpack's "ddi8i8zz": its start and its length in seconds, its
   * bytes or 0 for a kernel, its stream's number, its device's id, and its name. */
  gpu_text spans;
  size_t count;
} gpu_timer;

/* A context's commands whose times have not been read yet. */
typedef struct {
  struct gpu_timed *commands;
  int count;
  void *origin; /* an event before them */
  double origin_time;
  double busy; /* seconds in which at least one timed command ran */
} gpu_timing;

/* Owners */

/* What one owner (a Lua state) holds on its devices. One thread at a time uses a session and all
 * that hangs from it, and closing the session frees all of that. */
struct gpu_session {
  char cache[GPU_PATH_SIZE]; /* the disk cache's folder, or "" */
  unsigned backends;         /* a bit for each of gpu_backends that may be loaded */
  uint64_t memory_limit;     /* on each device; 0 for none */
  uint64_t total_limit;      /* on all of them together; 0 for none */
  bool wipes;                /* new device memory is cleared */
  double probe_seconds;      /* how long one driver's probe may take; 0 for no probe */
  /* Asked at the start of a wait (`first`) and then now and again: true breaks the wait off. */
  bool (*interrupted)(struct gpu_session *session, bool first);
  /* Whether a finalizer is running, which the owner may start at any moment; NULL for never. A
   * finalizer takes no part in the recording or the timing around it, and takes no error away. */
  bool (*in_finalizer)(const struct gpu_session *session);
  uint64_t seed, draws; /* of random numbers: each launch that draws them takes the next count */
  uint64_t last_draw, recordings_begun;
  gpu_context *contexts;
  int adopted;
  gpu_recording *recording, *recordings; /* the latest of those being made; all */
  gpu_timer timer;
  gpu_worker worker;
  struct gpu_canvas *canvases; /* the OpenGL contexts that it has met */
};

/* When an error that has been seen, and not yet raised to the owner, will be. */
typedef enum { GPU_DUE_NEVER, GPU_DUE_AT_WAIT, GPU_DUE_AT_ONCE } gpu_due;

/* A session's use of one device. It takes nothing from the driver until it is first ready. */
struct gpu_context {
  gpu_session *session;
  gpu_device *device;
  const gpu_backend *backend;
  gpu_stream *stream; /* where work goes now; NULL until the context is first ready */
  int stream_count;
  gpu_pool pool, pinned_pool;
  gpu_block *blocks, *spare_blocks;
  gpu_block *leaving; /* shared blocks that have no holder */
  uint64_t clock;     /* gives blocks their stamps */
  gpu_read_cache read_cache;
  gpu_event *events, *spare_events;
  gpu_timing timing;
  gpu_module *modules;
  gpu_graph *graphs;
  bool modules_dropped; /* or graphs */
  uint64_t epoch;       /* rises at each wait that finds all streams idle */
  char kernels[512];    /* the names of those launched in this epoch */
  bool follows_others;  /* it has copied from another context, or that one from it */
  bool owns_device, abandoned;
  size_t holders; /* the session, then the blocks that are still lent; under the lock */
  void *samplers[GPU_EDGES][2][2]; /* by edge, filter and normalizing, where they are handles */
  bool warned_of_gl;
  gpu_due pending_due;
  gpu_error pending;
  bool compiler_known, compiler_found;
  gpu_compiler compiler;
  gpu_error compiler_failure;
  gpu_context *next, *next_open;
  gpu_stream streams[GPU_MAX_STREAMS];
};

#endif
