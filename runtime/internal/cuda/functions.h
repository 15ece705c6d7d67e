// The driver's functions that offcc uses, as X(symbol, parameters, arguments).
// Each returns a CUresult. The symbols are the versions that cuda.h selects: an
// unversioned cuMemAlloc, for one, takes 32-bit sizes. A test checks both.
// cuEventElapsedTime alone keeps its first version: drivers before 12.8 have no other.
#ifndef OFFCC_CUDA_FUNCTIONS_H
#define OFFCC_CUDA_FUNCTIONS_H

#define OFFCC_CUDA_GLOBAL_FUNCTIONS(X)                                                                      \
  X(cuInit, (unsigned flags), (flags))                                                                      \
  X(cuDriverGetVersion, (int *version), (version))                                                          \
  X(cuGetErrorName, (CUresult error, const char **text), (error, text))                                     \
  X(cuGetErrorString, (CUresult error, const char **text), (error, text))                                   \
  X(cuDeviceGetCount, (int *count), (count))                                                                \
  X(cuDeviceGet, (CUdevice *device, int ordinal), (device, ordinal))                                        \
  X(cuDeviceGetName, (char *name, int size, CUdevice device), (name, size, device))                         \
  X(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device), (value, which, device))  \
  X(cuDeviceTotalMem_v2, (size_t *size, CUdevice device), (size, device))                                   \
  X(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), (context, device))                     \
  X(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device))                                              \
  X(cuCtxPushCurrent_v2, (CUcontext context), (context))                                                    \
  X(cuCtxPopCurrent_v2, (CUcontext *context), (context))

// These need a context to be current on the calling thread.
#define OFFCC_CUDA_CONTEXT_FUNCTIONS(X)                                                                     \
  X(cuCtxGetLimit, (size_t *value, CUlimit which), (value, which))                                          \
  X(cuCtxSetLimit, (CUlimit which, size_t value), (which, value))                                           \
  X(cuModuleLoadDataEx, (CUmodule *module, const void *image, unsigned count, CUjit_option *options,        \
                         void **values), (module, image, count, options, values))                           \
  X(cuModuleUnload, (CUmodule module), (module))                                                            \
  X(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),                         \
    (function, module, name))                                                                               \
  X(cuModuleGetGlobal_v2, (CUdeviceptr *address, size_t *size, CUmodule module, const char *name),          \
    (address, size, module, name))                                                                          \
  X(cuFuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),                      \
    (value, which, function))                                                                               \
  X(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value),                       \
    (function, which, value))                                                                               \
  X(cuMemAlloc_v2, (CUdeviceptr *address, size_t size), (address, size))                                    \
  X(cuMemFree_v2, (CUdeviceptr address), (address))                                                         \
  X(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags), (pointer, size, flags))                  \
  X(cuMemHostGetDevicePointer_v2, (CUdeviceptr *address, void *pointer, unsigned flags),                    \
    (address, pointer, flags))                                                                              \
  X(cuMemFreeHost, (void *pointer), (pointer))                                                              \
  X(cuStreamCreate, (CUstream *stream, unsigned flags), (stream, flags))                                    \
  X(cuStreamDestroy_v2, (CUstream stream), (stream))                                                        \
  X(cuStreamSynchronize, (CUstream stream), (stream))                                                       \
  X(cuStreamQuery, (CUstream stream), (stream))                                                             \
  X(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), (stream, event, flags))            \
  X(cuEventCreate, (CUevent *event, unsigned flags), (event, flags))                                        \
  X(cuEventDestroy_v2, (CUevent event), (event))                                                            \
  X(cuEventRecord, (CUevent event, CUstream stream), (event, stream))                                       \
  X(cuEventQuery, (CUevent event), (event))                                                                 \
  X(cuEventSynchronize, (CUevent event), (event))                                                           \
  X(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end), (milliseconds, start, end))      \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr dst, const void *src, size_t size, CUstream stream),                 \
    (dst, src, size, stream))                                                                               \
  X(cuMemcpyDtoHAsync_v2, (void *dst, CUdeviceptr src, size_t size, CUstream stream),                       \
    (dst, src, size, stream))                                                                               \
  X(cuMemcpyDtoDAsync_v2, (CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream),                 \
    (dst, src, size, stream))                                                                               \
  X(cuMemsetD8Async, (CUdeviceptr dst, unsigned char value, size_t size, CUstream stream),                  \
    (dst, value, size, stream))                                                                             \
  X(cuLaunchKernel, (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,  \
                     unsigned bz, unsigned shared, CUstream stream, void **params, void **extra),           \
    (function, gx, gy, gz, bx, by, bz, shared, stream, params, extra))

#define OFFCC_CUDA_FUNCTIONS(X) OFFCC_CUDA_GLOBAL_FUNCTIONS(X) OFFCC_CUDA_CONTEXT_FUNCTIONS(X)

#endif
