// The program's own copies on Ferry's streams keep their place among its kernels.
// devices: cpu sm_90 gfx942
// env: STANDIN_DEVICES=2
#include "check.h"
#include <dlfcn.h>
#include <omp.h>
#include <openacc.h>
#include <string.h>

static int is_cuda;
static void *driver;

static void copy_on(void *stream, int *to, int *from) {
  int (*cuda)(void *, void *, size_t, void *) = dlsym(driver, "cuMemcpyDtoDAsync_v2");
  int (*hip)(void *, void *, size_t, int, void *) = dlsym(driver, "hipMemcpyAsync");
  CHECK((is_cuda ? cuda(to, from, sizeof *to, stream) : hip(to, from, sizeof *to, 3, stream)) == 0);
}

static void order_on(int queue, void *stream) {
  int v[3] = {0};
#pragma acc data copy(v)
  {
    int *on_device = acc_deviceptr(v);
#pragma acc serial async(queue)
    v[0] = 4;
    copy_on(stream, on_device + 1, on_device);
#pragma acc serial async(queue)
    v[0] = v[1] + 1;
    copy_on(stream, on_device + 2, on_device);
    if (queue == 1) while (!acc_async_test(queue));
#pragma acc wait(queue) if(queue == 2)
  }
  CHECK(v[1] == 4 && v[2] == 5);
}

int main(void) {
  omp_interop_t object, plain;
  int code, v[2] = {0};
#pragma omp target enter data map(to: v)
#pragma omp target nowait depend(out: v)
  v[0] = 7;
#pragma omp interop init(targetsync: object) depend(inout: v) nowait
#pragma omp taskwait
  if (acc_get_device_type() != acc_device_nvidia && acc_get_device_type() != acc_device_radeon) {
    CHECK(object == omp_interop_none && !acc_get_cuda_stream(1) && !acc_set_hip_stream(1, 0));
    CHECK(!omp_get_interop_ptr(object, omp_ipr_targetsync, &code) && code == omp_irc_empty);
    return 0;
  }
  is_cuda = omp_get_interop_int(object, omp_ipr_fr_id, 0) == omp_ifr_cuda;
  driver = dlopen(is_cuda ? "libcuda.so.1" : "libamdhip64.so.7", RTLD_NOW);
  if (!driver) driver = dlopen("libamdhip64.so.6", RTLD_NOW);
  CHECK(!strcmp(omp_get_interop_str(object, omp_ipr_vendor_name, 0), is_cuda ? "nvidia" : "amd"));
  CHECK(!omp_get_interop_int(object, omp_ipr_targetsync, &code) && code == omp_irc_type_ptr);
  CHECK(!omp_get_interop_int(object, 0, &code) && code == omp_irc_out_of_range);
  CHECK(!strcmp(omp_get_interop_name(object, omp_ipr_device_num), "device_num"));
  void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, &code);
  CHECK(stream && code == omp_irc_success);
  int *on_device = omp_get_mapped_ptr(v, 0);
  copy_on(stream, on_device + 1, on_device);
#pragma omp interop use(object) depend(inout: v)
#pragma omp target exit data map(from: v)
  CHECK(v[1] == 7);

  void *(*get)(int) = is_cuda ? acc_get_cuda_stream : acc_get_hip_stream;
  order_on(1, get(1));
  CHECK((is_cuda ? acc_set_cuda_stream : acc_set_hip_stream)(2, stream) && get(2) == stream);
  order_on(2, stream);
  order_on(acc_async_sync, get(acc_async_sync));

  int last = omp_get_num_devices() - 1;
#pragma omp interop init(target: plain) device(last)
  CHECK(omp_get_interop_int(plain, omp_ipr_device_num, 0) == last);
  CHECK(omp_get_interop_int(plain, omp_ipr_device, 0) == last);
  CHECK(!omp_get_interop_ptr(plain, omp_ipr_targetsync, &code) && code == omp_irc_no_value);
#pragma omp interop destroy(plain) destroy(object)
  CHECK(object == omp_interop_none);
}
