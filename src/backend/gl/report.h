/* What the doctor asks about OpenGL. */
#ifndef GPU_GL_REPORT_H
#define GPU_GL_REPORT_H

#include "backend/backend.h"

/* For the probe: makes a context current through EGL, where a program would get its own. */
void gpu_gl_make_context(gpu_records *records);

/* If a context is current, records what draws it, and whether each device shares with it. */
void gpu_gl_report(const gpu_listing *listing, bool (*open)(gpu_device *, gpu_error *),
                   gpu_records *records);

#endif
