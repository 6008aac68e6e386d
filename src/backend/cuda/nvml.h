/* What NVIDIA's management library says of cards that CUDA cannot use. Only the probe asks. */
#ifndef GPU_CUDA_NVML_H
#define GPU_CUDA_NVML_H

#include "base/record.h"

/* nvmlPciInfo_t */
typedef struct {
  char busIdLegacy[16];
  unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[32];
} gpu_nvml_pci;

/* X(name, parameters) */
#define GPU_NVML_FUNCTIONS(X)                                                                      \
  X(nvmlInit_v2, (void))                                                                           \
  X(nvmlDeviceGetCount_v2, (unsigned *))                                                           \
  X(nvmlDeviceGetHandleByIndex_v2, (unsigned, void **))                                            \
  X(nvmlDeviceGetPciInfo_v3, (void *, gpu_nvml_pci *))                                             \
  X(nvmlDeviceGetComputeMode, (void *, int *))                                                     \
  X(nvmlDeviceGetMigMode, (void *, unsigned *, unsigned *))                                        \
  X(nvmlDeviceGetMaxMigDeviceCount, (void *, unsigned *))                                          \
  X(nvmlDeviceGetMigDeviceHandleByIndex, (void *, unsigned, void **))

/* X(name, value) */
#define GPU_NVML_CONSTANTS(X)                                                                      \
  X(NVML_DEVICE_MIG_ENABLE, 1)                                                                     \
  X(NVML_COMPUTEMODE_DEFAULT, 0)                                                                   \
  X(NVML_ERROR_NOT_FOUND, 6)

/* Records each card: its address, whether processes may share it, and with MIG on, how many
 * instances this process can see. */
void gpu_nvml_inspect(gpu_records *records);

#endif
