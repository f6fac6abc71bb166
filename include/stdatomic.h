/* <stdatomic.h>. */

#ifndef __FERRY_STDATOMIC_H
#define __FERRY_STDATOMIC_H

#include <stddef.h>
#include <stdint.h>

#define ATOMIC_BOOL_LOCK_FREE 2
#define ATOMIC_CHAR_LOCK_FREE 2
#define ATOMIC_CHAR16_T_LOCK_FREE 2
#define ATOMIC_CHAR32_T_LOCK_FREE 2
#define ATOMIC_WCHAR_T_LOCK_FREE 2
#define ATOMIC_SHORT_LOCK_FREE 2
#define ATOMIC_INT_LOCK_FREE 2
#define ATOMIC_LONG_LOCK_FREE 2
#define ATOMIC_LLONG_LOCK_FREE 2
#define ATOMIC_POINTER_LOCK_FREE 2

typedef enum memory_order {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_consume = __ATOMIC_CONSUME,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST
} memory_order;

typedef _Atomic(_Bool) atomic_bool;
typedef _Atomic(char) atomic_char;
typedef _Atomic(signed char) atomic_schar;
typedef _Atomic(unsigned char) atomic_uchar;
typedef _Atomic(short) atomic_short;
typedef _Atomic(unsigned short) atomic_ushort;
typedef _Atomic(int) atomic_int;
typedef _Atomic(unsigned int) atomic_uint;
typedef _Atomic(long) atomic_long;
typedef _Atomic(unsigned long) atomic_ulong;
typedef _Atomic(long long) atomic_llong;
typedef _Atomic(unsigned long long) atomic_ullong;
typedef _Atomic(__CHAR16_TYPE__) atomic_char16_t;
typedef _Atomic(__CHAR32_TYPE__) atomic_char32_t;
typedef _Atomic(__WCHAR_TYPE__) atomic_wchar_t;
typedef _Atomic(__INT_LEAST8_TYPE__) atomic_int_least8_t;
typedef _Atomic(__UINT_LEAST8_TYPE__) atomic_uint_least8_t;
typedef _Atomic(__INT_LEAST16_TYPE__) atomic_int_least16_t;
typedef _Atomic(__UINT_LEAST16_TYPE__) atomic_uint_least16_t;
typedef _Atomic(__INT_LEAST32_TYPE__) atomic_int_least32_t;
typedef _Atomic(__UINT_LEAST32_TYPE__) atomic_uint_least32_t;
typedef _Atomic(__INT_LEAST64_TYPE__) atomic_int_least64_t;
typedef _Atomic(__UINT_LEAST64_TYPE__) atomic_uint_least64_t;
typedef _Atomic(__INT_FAST8_TYPE__) atomic_int_fast8_t;
typedef _Atomic(__UINT_FAST8_TYPE__) atomic_uint_fast8_t;
typedef _Atomic(__INT_FAST16_TYPE__) atomic_int_fast16_t;
typedef _Atomic(__UINT_FAST16_TYPE__) atomic_uint_fast16_t;
typedef _Atomic(__INT_FAST32_TYPE__) atomic_int_fast32_t;
typedef _Atomic(__UINT_FAST32_TYPE__) atomic_uint_fast32_t;
typedef _Atomic(__INT_FAST64_TYPE__) atomic_int_fast64_t;
typedef _Atomic(__UINT_FAST64_TYPE__) atomic_uint_fast64_t;
typedef _Atomic(__INTPTR_TYPE__) atomic_intptr_t;
typedef _Atomic(__UINTPTR_TYPE__) atomic_uintptr_t;
typedef _Atomic(__SIZE_TYPE__) atomic_size_t;
typedef _Atomic(__PTRDIFF_TYPE__) atomic_ptrdiff_t;
typedef _Atomic(__INTMAX_TYPE__) atomic_intmax_t;
typedef _Atomic(__UINTMAX_TYPE__) atomic_uintmax_t;

typedef struct atomic_flag {
  _Bool __is_set;
} atomic_flag;

#define ATOMIC_FLAG_INIT {0}
#define ATOMIC_VAR_INIT(value) (value)
#define kill_dependency(value) (value)
#define atomic_init(object, value) atomic_store_explicit(object, value, __ATOMIC_RELAXED)
#define atomic_thread_fence(order) __atomic_thread_fence(order)
#define atomic_signal_fence(order) __atomic_signal_fence(order)
#define atomic_is_lock_free(object) __atomic_is_lock_free(sizeof *(object), 0)

#define atomic_load_explicit(object, order)                                    \
  __extension__({                                                              \
    __auto_type __load_object = (object);                                      \
    __typeof_unqual__(*__load_object) __load_value;                            \
    __atomic_load(__load_object, &__load_value, order);                        \
    __load_value;                                                              \
  })

#define atomic_store_explicit(object, value, order)                            \
  __extension__({                                                              \
    __auto_type __store_object = (object);                                     \
    __typeof_unqual__(*__store_object) __store_value = (value);                \
    __atomic_store(__store_object, &__store_value, order);                     \
  })

#define atomic_exchange_explicit(object, value, order)                         \
  __extension__({                                                              \
    __auto_type __swap_object = (object);                                      \
    __typeof_unqual__(*__swap_object) __swap_new = (value), __swap_old;        \
    __atomic_exchange(__swap_object, &__swap_new, &__swap_old, order);         \
    __swap_old;                                                                \
  })

#define __ferry_compare_exchange(weak, object, expected, value, success, failure) \
  __extension__({                                                              \
    __auto_type __compare_object = (object);                                   \
    __typeof_unqual__(*__compare_object) __compare_value = (value);            \
    __atomic_compare_exchange(__compare_object, expected, &__compare_value,    \
                              weak, success, failure);                         \
  })

#define atomic_compare_exchange_strong_explicit(...) __ferry_compare_exchange(0, __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) __ferry_compare_exchange(1, __VA_ARGS__)
#define atomic_flag_test_and_set_explicit(flag, order) __atomic_test_and_set(&(flag)->__is_set, order)
#define atomic_flag_clear_explicit(flag, order) __atomic_clear(&(flag)->__is_set, order)

/* The builtins move a pointer by bytes, and the standard by elements. */
#define __ferry_is_pointer(object) (__builtin_classify_type(*(object)) == 5)
#define __ferry_step(object) \
  (__PTRDIFF_TYPE__)sizeof *__builtin_choose_expr(__ferry_is_pointer(object), *(object), (char *)0)
#define atomic_fetch_add_explicit(object, value, order) \
  __atomic_fetch_add(object, (value) * __ferry_step(object), order)
#define atomic_fetch_sub_explicit(object, value, order) \
  __atomic_fetch_sub(object, (value) * __ferry_step(object), order)
#define atomic_fetch_or_explicit(...) __atomic_fetch_or(__VA_ARGS__)
#define atomic_fetch_xor_explicit(...) __atomic_fetch_xor(__VA_ARGS__)
#define atomic_fetch_and_explicit(...) __atomic_fetch_and(__VA_ARGS__)

#define atomic_load(...) atomic_load_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_store(...) atomic_store_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_exchange(...) atomic_exchange_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_flag_test_and_set(...) atomic_flag_test_and_set_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_flag_clear(...) atomic_flag_clear_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_fetch_add(...) atomic_fetch_add_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_fetch_sub(...) atomic_fetch_sub_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_fetch_or(...) atomic_fetch_or_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_fetch_xor(...) atomic_fetch_xor_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_fetch_and(...) atomic_fetch_and_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define atomic_compare_exchange_strong(...) \
  atomic_compare_exchange_strong_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define atomic_compare_exchange_weak(...) \
  atomic_compare_exchange_weak_explicit(__VA_ARGS__, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#endif
