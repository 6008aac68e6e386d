/* Closing a session. This is the top of core, so it also gives its owner the parts that all use. */
#ifndef GPU_CORE_SESSION_H
#define GPU_CORE_SESSION_H

#include "core/block/block.h"
#include "core/block/loan.h"
#include "core/device/compiler.h"
#include "core/device/context.h"
#include "core/memory/pool.h"
#include "core/memory/share.h"
#include "core/memory/staging.h"
#include "core/memory/variable.h"
#include "core/program/program.h"
#include "core/program/worker.h"
#include "core/queue/element.h"
#include "core/queue/event.h"
#include "core/queue/recording.h"
#include "core/queue/replay.h"
#include "core/queue/timer.h"
#include "core/queue/transfer.h"
#include "core/ready.h"
#include "core/stream/stream.h"
#include "core/wait.h"

/* Waits up to 2 s for queued work. A device that is still busy keeps its memory. */
void gpu_session_close(gpu_session *session);

#endif
