/* Libraries that several vendors' drivers need.
 *
 * A process has one library of each name, and the first to be loaded serves everyone. So a driver
 * that brings the system's libstdc++ would lock out one that ships with a newer copy. */
#ifndef GPU_BACKEND_DEPENDENCIES_H
#define GPU_BACKEND_DEPENDENCIES_H

#include "base/error.h"

/* Where installed drivers would bring different files under one name, loads the newest of them.
 * Call it before the first backend's `load`. No driver is loaded. It fails only for want of memory.
 */
bool gpu_dependencies_settle(gpu_error *error);

#endif
