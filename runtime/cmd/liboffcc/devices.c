// The routines that count and name devices, and the default device.
#include "_cgo_export.h"
#include "shim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// libomp keeps the default device of each task. These are its Fortran spellings,
// since the C ones are defined below. A program of plain kernels may lack libomp.
extern int omp_get_default_device_(void) __attribute__((weak));
extern void omp_set_default_device_(const int *device) __attribute__((weak));
extern int omp_get_teams_thread_limit_(void) __attribute__((weak));
extern int32_t __kmpc_global_num_threads(void *location) __attribute__((weak));

// Once there are devices their number is final, and a forked child may ask too.
static atomic_int known_count;

int __tgt_get_num_devices(void) {
  if (known_count == 0 && !shim_forked())
    known_count = SHIM_CALL(goDeviceCount());
  return known_count;
}

int omp_get_num_devices(void) { return __tgt_get_num_devices(); }

// This process's rank among those that a launcher started on its node, or -1
// once the user has chosen a default device.
static atomic_int local_rank = -1;
static const char *named_device;

static void read_local_rank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                      "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"};
  if ((named_device = getenv("OMP_DEFAULT_DEVICE")))
    return;
  for (size_t i = 0; i < sizeof names / sizeof *names && local_rank < 0; i++) {
    const char *text = getenv(names[i]);
    if (text)
      local_rank = atoi(text);
  }
}

static pthread_once_t rank_once = PTHREAD_ONCE_INIT;

static int rank_device(void) {
  pthread_once(&rank_once, read_local_rank);
  int rank = local_rank, count = rank > 0 ? __tgt_get_num_devices() : 0;
  return count > 0 ? rank % count : 0;
}

// libomp's destructor comes after this one. A thread that is still offloading
// would start libomp again while it shuts down, which aborts.
static atomic_bool libomp_is_ending;
static pthread_t ending_thread;

__attribute__((destructor(101))) static void note_libomp_ending(void) {
  ending_thread = pthread_self();
  libomp_is_ending = true;
}

static __thread int last_default __attribute__((tls_model("initial-exec"))) = -1;

int omp_get_default_device(void) {
  int device = rank_device();
  if (device > 0)
    return device;
  bool outlives_libomp = libomp_is_ending && !pthread_equal(ending_thread, pthread_self());
  if (outlives_libomp && last_default >= 0)
    return last_default;
  if (!omp_get_default_device_ || outlives_libomp)
    return named_device ? atoi(named_device) : 0;
  // Starting libomp takes a millisecond. Until it has, only the environment can
  // have set the default.
  if (!named_device && __kmpc_global_num_threads && __kmpc_global_num_threads(NULL) == 0)
    return 0;
  return last_default = omp_get_default_device_();
}

void omp_set_default_device(int device) {
  pthread_once(&rank_once, read_local_rank);
  local_rank = -1;
  if (!omp_set_default_device_)
    shim_die("omp_set_default_device needs libomp: link with -fopenmp");
  omp_set_default_device_(&device);
}

// Until libomp has started, only the environment can have set this, and the runtime reads that itself.
uint32_t shim_team_threads(void) {
  if (!omp_get_teams_thread_limit_ || !__kmpc_global_num_threads || libomp_is_ending || __kmpc_global_num_threads(NULL) == 0)
    return 0;
  return omp_get_teams_thread_limit_();
}

int64_t shim_resolve_device(int64_t device) { return device == -1 ? omp_get_default_device() : device; }

int shim_allocator_device(int device) { return device == 0 ? rank_device() : device; }

const char *omp_get_uid_from_device(int device) { return SHIM_CALL(goDeviceUID(device)); }

int omp_get_device_from_uid(const char *uid) {
  for (int device = __tgt_get_num_devices(); uid && device >= 0; device--)
    if (strcmp(uid, omp_get_uid_from_device(device)) == 0)
      return device;
  return SHIM_INVALID_DEVICE;
}

void ompx_dump_mapping_tables(void) {
  shim_enter();
  goDumpMappings();
  shim_leave();
}
