/* The OpenACC 3.3 runtime interface. */

#ifndef _FERRY_OPENACC_H
#define _FERRY_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Devices */

typedef enum acc_device_t {
    acc_device_current = -1,
    acc_device_none = 0,
    acc_device_default = 1,
    acc_device_host = 2,
    acc_device_not_host = 4,
    acc_device_nvidia = 5,
    acc_device_radeon = 8,
    /* Ferry's cpu device, which has memory of its own, and its GPU emulator. */
    acc_device_multicore = 16,
    acc_device_emulator = 17
} acc_device_t;

typedef enum acc_device_property_t {
    acc_property_memory = 1,
    acc_property_free_memory = 2,
    acc_property_shared_memory_support = 3,
    acc_property_name = 0x10001,
    acc_property_vendor = 0x10002,
    acc_property_driver = 0x10003
} acc_device_property_t;

int acc_get_num_devices(acc_device_t __type);
void acc_set_device_type(acc_device_t __type);
acc_device_t acc_get_device_type(void);
void acc_set_device_num(int __device, acc_device_t __type);
int acc_get_device_num(acc_device_t __type);
size_t acc_get_property(int __device, acc_device_t __type, acc_device_property_t __property);
const char *acc_get_property_string(int __device, acc_device_t __type,
                                    acc_device_property_t __property);
void acc_init(acc_device_t __type);
void acc_init_device(int __device, acc_device_t __type);
void acc_shutdown(acc_device_t __type);
void acc_shutdown_device(int __device, acc_device_t __type);
int acc_on_device(acc_device_t __type);

/* Queues */

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

int acc_async_test(int __queue);
int acc_async_test_device(int __queue, int __device);
int acc_async_test_all(void);
int acc_async_test_all_device(int __device);
void acc_wait(int __queue);
void acc_wait_device(int __queue, int __device);
void acc_wait_async(int __queue, int __waiter);
void acc_wait_device_async(int __queue, int __waiter, int __device);
void acc_wait_all(void);
void acc_wait_all_device(int __device);
void acc_wait_all_async(int __waiter);
void acc_wait_all_device_async(int __waiter, int __device);
int acc_wait_any(int __count, int __queues[]);
int acc_wait_any_device(int __count, int __queues[], int __device);
int acc_get_default_async(void);
void acc_set_default_async(int __queue);

/* Mapped data */

void *acc_copyin(void *__data, size_t __bytes);
void acc_copyin_async(void *__data, size_t __bytes, int __queue);
void *acc_create(void *__data, size_t __bytes);
void acc_create_async(void *__data, size_t __bytes, int __queue);
void acc_copyout(void *__data, size_t __bytes);
void acc_copyout_async(void *__data, size_t __bytes, int __queue);
void acc_copyout_finalize(void *__data, size_t __bytes);
void acc_copyout_finalize_async(void *__data, size_t __bytes, int __queue);
void acc_delete(void *__data, size_t __bytes);
void acc_delete_async(void *__data, size_t __bytes, int __queue);
void acc_delete_finalize(void *__data, size_t __bytes);
void acc_delete_finalize_async(void *__data, size_t __bytes, int __queue);
void acc_update_device(void *__data, size_t __bytes);
void acc_update_device_async(void *__data, size_t __bytes, int __queue);
void acc_update_self(void *__data, size_t __bytes);
void acc_update_self_async(void *__data, size_t __bytes, int __queue);
void acc_map_data(void *__data, void *__storage, size_t __bytes);
void acc_unmap_data(void *__data);
void *acc_deviceptr(void *__data);
void *acc_hostptr(void *__storage);
int acc_is_present(void *__data, size_t __bytes);
void acc_attach(void **__pointer);
void acc_attach_async(void **__pointer, int __queue);
void acc_detach(void **__pointer);
void acc_detach_async(void **__pointer, int __queue);
void acc_detach_finalize(void **__pointer);
void acc_detach_finalize_async(void **__pointer, int __queue);

/* Device memory */

void *acc_malloc(size_t __bytes);
void acc_free(void *__storage);
void acc_memcpy_to_device(void *__to, void *__from, size_t __bytes);
void acc_memcpy_to_device_async(void *__to, void *__from, size_t __bytes, int __queue);
void acc_memcpy_from_device(void *__to, void *__from, size_t __bytes);
void acc_memcpy_from_device_async(void *__to, void *__from, size_t __bytes, int __queue);
void acc_memcpy_device(void *__to, void *__from, size_t __bytes);
void acc_memcpy_device_async(void *__to, void *__from, size_t __bytes, int __queue);
void acc_memcpy_d2d(void *__to, void *__from, size_t __bytes, int __to_device, int __from_device);
void acc_memcpy_d2d_async(void *__to, void *__from, size_t __bytes, int __to_device,
                          int __from_device, int __queue);

/* A queue's stream, for a vendor's library. Null, or 0, on another kind of device. */

void *acc_get_cuda_stream(int __queue);
void *acc_get_hip_stream(int __queue);
int acc_set_cuda_stream(int __queue, void *__stream);
int acc_set_hip_stream(int __queue, void *__stream);

/* Names from earlier versions */

void acc_async_wait(int __queue);
void acc_async_wait_all(void);
void *acc_pcopyin(void *__data, size_t __bytes);
void *acc_present_or_copyin(void *__data, size_t __bytes);
void *acc_pcreate(void *__data, size_t __bytes);
void *acc_present_or_create(void *__data, size_t __bytes);

#ifdef __cplusplus
}
#endif

#endif
