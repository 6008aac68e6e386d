/* Where the files of NVIDIA's toolkit may be. */
#ifndef GPU_CUDA_TOOLKIT_H
#define GPU_CUDA_TOOLKIT_H

#include "backend/backend.h"

/* Gives `visit` each name, and then each file of those names in the folders that may hold the
 * toolkit's libraries, until it returns true. */
bool gpu_toolkit_search(const char *const *names, size_t count,
                        bool (*visit)(const char *file, void *argument), void *argument);

/* Adds those folders to a message that says where a library is not. */
void gpu_toolkit_list_folders(char *text, size_t size);

/* Fills `headers` from `path`, if a toolkit's are found. */
void gpu_toolkit_find_headers(gpu_compiler *about);

#endif
