#include "cluster/agreement.h"

#include <stdlib.h>
#include <string.h>

#define EAGER_SECONDS 2e-3 /* of a wait that only yields the processor, before it sleeps */
#define NAP_SECONDS 1e-4
/* Between two searches for a ring of ranks that wait for each other. */
#define SEARCH_SECONDS 0.25
#define SHOWN 300 /* bytes of a line that differs */

/* It is small enough that MPI sends it without waiting for its receiver. */
typedef struct {
  enum { OFFER, REFUSAL, SEARCH } kind;
  int sender;
  int searcher;     /* the rank that began a SEARCH, */
  uint64_t search;  /* and how many waits for an answer that rank had begun */
  uint64_t round;   /* the sender's */
  uint64_t ordinal; /* of this offer among the sender's to this rank; or of the one it waits for */
  char sends[GPU_HALF_SIZE], receives[GPU_HALF_SIZE]; /* empty for nothing */
} note;

struct gpu_peer {
  uint64_t offers;   /* that this rank has made to it */
  uint64_t searched; /* in this rank's own entry: how many waits for an answer it has begun */
  /* A peer that has taken our offer and answered it can make its next before we have read the
   * first, and no more than that. */
  note waiting[2];
  int count;
};

void gpu_agreement_open(gpu_agreement *self, const gpu_world *world) {
  *self =
      (gpu_agreement){world, 0, gpu_world_allocate(world, (size_t)world->size * sizeof(gpu_peer))};
}

static void send_note(const gpu_agreement *self, int to, note sent) {
  const gpu_world *world = self->world;
  sent.sender = world->rank;
  sent.round = self->round;
  world->mpi.MPI_Send(&sent, sizeof sent, world->mpi.BYTE, to, GPU_TAG_NOTE, world->communicator);
}

/* Gives the next note, unless there is none. One from an earlier round is passed over. */
static bool take_note(const gpu_agreement *self, note *taken) {
  const gpu_mpi *mpi = &self->world->mpi;
  uintptr_t all = self->world->communicator;
  void *ignored = gpu_mpi_marker(mpi->STATUS_IGNORE);
  for (;;) {
    int found = 0;
    mpi->MPI_Iprobe((int)mpi->ANY_SOURCE, GPU_TAG_NOTE, all, &found, ignored);
    if (!found) return false;
    mpi->MPI_Recv(taken, sizeof *taken, mpi->BYTE, (int)mpi->ANY_SOURCE, GPU_TAG_NOTE, all,
                  ignored);
    if (taken->round >= self->round) return true;
  }
}

static void keep_note(const gpu_agreement *self, const note *kept) {
  gpu_peer *peer = &self->peers[kept->sender];
  if (peer->count < (int)GPU_COUNT(peer->waiting)) peer->waiting[peer->count++] = *kept;
}

static note next_note(gpu_peer *peer) {
  note first = peer->waiting[0];
  peer->waiting[0] = peer->waiting[1];
  peer->count--;
  return first;
}

static void rest(double start) {
  gpu_os_sleep(gpu_os_now() - start < EAGER_SECONDS ? 0 : NAP_SECONDS);
}

/* A rank that offers an exchange in this round waits for us, while we wait for it. */
static void refuse_offers(const gpu_agreement *self, int rank) {
  gpu_peer *peer = &self->peers[rank];
  while (peer->count > 0 && peer->waiting[0].round <= self->round)
    if (next_note(peer).kind == OFFER) send_note(self, rank, (note){.kind = REFUSAL});
}

/* Leaves each word with its greatest value on any rank, and starts the next round. */
static void meet(gpu_agreement *self, int64_t words[2]) {
  const gpu_world *world = self->world;
  const gpu_mpi *mpi = &world->mpi;
  uintptr_t request = 0;
  mpi->MPI_Iallreduce(gpu_mpi_marker(mpi->IN_PLACE), words, 2, mpi->INT64_T, mpi->MAX,
                      world->communicator, &request);
  for (int rank = 0; rank < world->size; rank++) {
    refuse_offers(self, rank);
    self->peers[rank].offers = 0;
  }
  int done = 0;
  for (double start = gpu_os_now();; rest(start)) {
    mpi->MPI_Test(&request, &done, gpu_mpi_marker(mpi->STATUS_IGNORE));
    if (done) break;
    for (note taken; take_note(self, &taken); refuse_offers(self, taken.sender))
      if (taken.kind == OFFER) keep_note(self, &taken);
  }
  self->round++;
}

/* The caller frees it. */
static char *text_of(const gpu_world *world, int rank, const char *own, size_t own_size) {
  uint64_t size = own_size;
  gpu_world_broadcast(world, &size, sizeof size, rank);
  char *text = gpu_world_allocate(world, (size_t)size);
  if (rank == world->rank) memcpy(text, own, own_size);
  gpu_world_broadcast(world, text, (size_t)size, rank);
  return text;
}

static int shown_length(const char *line) {
  return (int)gpu_smaller(strcspn(line, "\n"), SHOWN);
}

static void explain(const gpu_world *world, uint64_t hash, const char *text, size_t size,
                    gpu_error *error) {
  uint64_t *hashes = gpu_world_allocate(world, (size_t)world->size * sizeof hash);
  hashes[world->rank] = hash;
  gpu_world_gather(world, hashes, sizeof hash);
  int other = 1;
  while (other < world->size - 1 && hashes[other] == hashes[0]) other++;
  char *first = text_of(world, 0, text, size), *second = text_of(world, other, text, size);
  size_t line = 0;
  for (size_t i = 0; first[i] && first[i] == second[i]; i++)
    if (first[i] == '\n') line = i + 1;
  const char *ours = first[line] ? first + line : "has nothing more";
  const char *theirs = second[line] ? second + line : "has nothing more";
  gpu_error_set(error, GPU_NOT_ALLOWED, "the ranks disagree: rank 1 %.*s, and rank %d %.*s",
                shown_length(ours), ours, other + 1, shown_length(theirs), theirs);
  free(hashes);
  free(first);
  free(second);
}

bool gpu_agree(gpu_agreement *self, const char *text, size_t size, gpu_error *error) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < size; i++) hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3U;
  int64_t words[2] = {(int64_t)hash, ~(int64_t)hash};
  meet(self, words);
  if (words[0] == ~words[1]) return true;
  explain(self->world, hash, text, size, error);
  return false;
}

/* A search goes from each waiting rank to the one that it waits for. If it comes back, none of them
 * can ever go on. A rank that has made the awaited offer drops it, as that is only on its way. */
static note await_answer(const gpu_agreement *self, int rank) {
  gpu_peer *peer = &self->peers[rank];
  int own = self->world->rank;
  const note mine = {SEARCH, own, own, self->peers[own].searched, .ordinal = peer->offers};
  double start = gpu_os_now(), due = start + SEARCH_SECONDS;
  while (peer->count == 0) {
    note taken;
    if (!take_note(self, &taken)) {
      rest(start);
      if (gpu_os_now() < due) continue;
      send_note(self, rank, mine);
      due += SEARCH_SECONDS;
    } else if (taken.kind != SEARCH) {
      keep_note(self, &taken);
    } else if (self->peers[taken.sender].offers >= taken.ordinal) {
      continue;
    } else if (taken.searcher == own && taken.search == mine.search) {
      return (note){.kind = REFUSAL};
    } else if (taken.searcher < own) { /* so that every search ends; the lowest goes all the way */
      taken.ordinal = mine.ordinal;
      send_note(self, rank, taken);
    }
  }
  return next_note(peer);
}

static note offer_to(int rank, const gpu_half *out, const gpu_half *into) {
  note made = {.kind = OFFER};
  if (out->rank == rank) memcpy(made.sends, out->what, GPU_HALF_SIZE);
  if (into->rank == rank) memcpy(made.receives, into->what, GPU_HALF_SIZE);
  return made;
}

static const char *or_nothing(const char *what) {
  return what[0] ? what : "nothing";
}

gpu_exchange_outcome gpu_agree_exchange(gpu_agreement *self, gpu_half *out, gpu_half *into,
                                        gpu_error *error) {
  const int ranks[2] = {out->rank, into->rank == out->rank ? GPU_NOBODY : into->rank};
  int own = self->world->rank;
  for (int i = 0; i < 2; i++) {
    if (ranks[i] == GPU_NOBODY) continue;
    self->peers[ranks[i]].offers++;
    send_note(self, ranks[i], offer_to(ranks[i], out, into));
  }
  gpu_exchange_outcome outcome = GPU_EXCHANGE_AGREED;
  for (int i = 0; i < 2; i++) {
    if (ranks[i] == GPU_NOBODY) continue;
    self->peers[own].searched++;
    note ours = offer_to(ranks[i], out, into), theirs = await_answer(self, ranks[i]);
    if (theirs.kind == OFFER && strcmp(ours.sends, theirs.receives) == 0 &&
        strcmp(ours.receives, theirs.sends) == 0)
      continue;
    if (out->rank == ranks[i]) out->rank = GPU_NOBODY;
    if (into->rank == ranks[i]) into->rank = GPU_NOBODY;
    if (theirs.kind == REFUSAL) {
      outcome = GPU_EXCHANGE_STUCK;
      gpu_error_set(error, GPU_NOT_ALLOWED,
                    "calls exchange with rank %d, sending %s and receiving %s", ranks[i] + 1,
                    or_nothing(ours.sends), or_nothing(ours.receives));
    } else if (outcome == GPU_EXCHANGE_AGREED) {
      outcome = GPU_EXCHANGE_MISMATCHED;
      gpu_error_set(
          error, GPU_NOT_ALLOWED,
          "the ranks disagree: rank %d sends %s and receives %s, and rank %d sends %s and "
          "receives %s",
          own + 1, or_nothing(ours.sends), or_nothing(ours.receives), ranks[i] + 1,
          or_nothing(theirs.sends), or_nothing(theirs.receives));
    }
  }
  return outcome;
}
