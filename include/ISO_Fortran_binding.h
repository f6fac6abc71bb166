/* Fortran's C descriptors. The layout and the codes are gfortran's, so C that was compiled with either
   header can read what the other compiler passes. The functions are inline, and need no library. */
#ifndef ISO_FORTRAN_BINDING_H
#define ISO_FORTRAN_BINDING_H

#include <stddef.h>
#include <stdint.h>

#define CFI_VERSION 1
#define CFI_MAX_RANK 15

#define CFI_attribute_pointer 0
#define CFI_attribute_allocatable 1
#define CFI_attribute_other 2

#define CFI_SUCCESS 0
#define CFI_ERROR_BASE_ADDR_NULL 2
#define CFI_ERROR_BASE_ADDR_NOT_NULL 3
#define CFI_INVALID_ELEM_LEN 4
#define CFI_INVALID_RANK 5
#define CFI_INVALID_TYPE 6
#define CFI_INVALID_ATTRIBUTE 7
#define CFI_INVALID_EXTENT 8
#define CFI_INVALID_STRIDE 9
#define CFI_INVALID_DESCRIPTOR 10
#define CFI_ERROR_MEM_ALLOCATION 11
#define CFI_ERROR_OUT_OF_BOUNDS 12

/* A type's code has its class in the low byte, and its Fortran kind above that. */
#define CFI_type_mask 0xff
#define CFI_type_kind_shift 8
#define CFI_type_Integer 1
#define CFI_type_Logical 2
#define CFI_type_Real 3
#define CFI_type_Complex 4
#define CFI_type_Character 5
#define CFI_type_struct 6
#define CFI_type_cptr 7
#define CFI_type_cfunptr 8
#define CFI_type_other (-1)

#define CFI_type_int8_t 0x101
#define CFI_type_int16_t 0x201
#define CFI_type_int32_t 0x401
#define CFI_type_int64_t 0x801
#define CFI_type_int128_t 0x1001
#define CFI_type_signed_char CFI_type_int8_t
#define CFI_type_short CFI_type_int16_t
#define CFI_type_int CFI_type_int32_t
#define CFI_type_long CFI_type_int64_t
#define CFI_type_long_long CFI_type_int64_t
#define CFI_type_size_t CFI_type_int64_t
#define CFI_type_intmax_t CFI_type_int64_t
#define CFI_type_intptr_t CFI_type_int64_t
#define CFI_type_ptrdiff_t CFI_type_int64_t
#define CFI_type_int_least8_t CFI_type_int8_t
#define CFI_type_int_least16_t CFI_type_int16_t
#define CFI_type_int_least32_t CFI_type_int32_t
#define CFI_type_int_least64_t CFI_type_int64_t
#define CFI_type_int_fast8_t CFI_type_int8_t
#define CFI_type_int_fast16_t CFI_type_int64_t
#define CFI_type_int_fast32_t CFI_type_int64_t
#define CFI_type_int_fast64_t CFI_type_int64_t
#define CFI_type_Bool 0x102
#define CFI_type_float 0x403
#define CFI_type_double 0x803
#define CFI_type_long_double 0xa03
#define CFI_type_float128 0x1003
#define CFI_type_float_Complex 0x404
#define CFI_type_double_Complex 0x804
#define CFI_type_long_double_Complex 0xa04
#define CFI_type_float128_Complex 0x1004
#define CFI_type_char 0x105
#define CFI_type_ucs4_char 0x405

typedef ptrdiff_t CFI_index_t;
typedef int8_t CFI_rank_t;
typedef int8_t CFI_attribute_t;
typedef int16_t CFI_type_t;

typedef struct CFI_dim_t {
    CFI_index_t lower_bound, extent, sm;
} CFI_dim_t;

#define __CFI_MEMBERS \
    void *base_addr; \
    size_t elem_len; \
    int version; \
    CFI_rank_t rank; \
    CFI_attribute_t attribute; \
    CFI_type_t type;

typedef struct CFI_cdesc_t {
    __CFI_MEMBERS
    CFI_dim_t dim[];
} CFI_cdesc_t;

/* Programs fill this type through a cast to CFI_cdesc_t, and read it as it is. */
#define CFI_CDESC_T(r) struct __attribute__((__may_alias__)) { __CFI_MEMBERS CFI_dim_t dim[(r) ? (r) : 1]; }

static __inline__ int __cfi_is_text(CFI_type_t __type) {
    return (__type & CFI_type_mask) == CFI_type_Character;
}

/* 0 for a type whose code does not tell. */
static __inline__ size_t __cfi_bytes(CFI_type_t __type) {
    size_t __kind = (size_t)(__type >> CFI_type_kind_shift), __part = __kind == 10 ? 16 : __kind;
    switch (__type & CFI_type_mask) {
    case CFI_type_Integer: case CFI_type_Logical: case CFI_type_Real: return __part;
    case CFI_type_Complex: return 2 * __part;
    case CFI_type_cptr: case CFI_type_cfunptr: return sizeof(void *);
    default: return 0;
    }
}

/* Gives each dimension the stride that it has when the elements lie side by side. */
static __inline__ void __cfi_pack(CFI_cdesc_t *__dv) {
    CFI_index_t __stride = (CFI_index_t)__dv->elem_len;
    int __at;
    for (__at = 0; __at < __dv->rank; __at++) {
        __dv->dim[__at].sm = __stride;
        __stride *= __dv->dim[__at].extent;
    }
}

static __inline__ int __cfi_is_inside(const CFI_dim_t *__dim, CFI_index_t __subscript) {
    return __subscript >= __dim->lower_bound
        && (__dim->extent < 0 || __subscript - __dim->lower_bound < __dim->extent);
}

static __inline__ void *CFI_address(const CFI_cdesc_t *__dv, const CFI_index_t __subscripts[]) {
    char *__address = (char *)__dv->base_addr;
    int __at;
    for (__at = 0; __at < __dv->rank; __at++)
        __address += (__subscripts[__at] - __dv->dim[__at].lower_bound) * __dv->dim[__at].sm;
    return __address;
}

static __inline__ int CFI_establish(CFI_cdesc_t *__dv, void *__base, CFI_attribute_t __role,
                                    CFI_type_t __type, size_t __bytes, CFI_rank_t __rank,
                                    const CFI_index_t __extents[]) {
    int __at;
    if (!__dv) return CFI_INVALID_DESCRIPTOR;
    if (__rank < 0 || __rank > CFI_MAX_RANK) return CFI_INVALID_RANK;
    if (__role < 0 || __role > CFI_attribute_other) return CFI_INVALID_ATTRIBUTE;
    if (__base && __role == CFI_attribute_allocatable) return CFI_ERROR_BASE_ADDR_NOT_NULL;
    if (__cfi_bytes(__type)) __bytes = __cfi_bytes(__type);
    else if (__type == CFI_type_struct || __type == CFI_type_other) {
        if (!__bytes) return CFI_INVALID_ELEM_LEN;
    } else if (!__cfi_is_text(__type)) return CFI_INVALID_TYPE;
    for (__at = 0; __base && __at < __rank; __at++)
        if (!__extents || __extents[__at] < 0) return CFI_INVALID_EXTENT;
    __dv->base_addr = __base;
    __dv->elem_len = __bytes;
    __dv->version = CFI_VERSION;
    __dv->rank = __rank;
    __dv->attribute = __role;
    __dv->type = __type;
    for (__at = 0; __at < __rank; __at++) {
        __dv->dim[__at].lower_bound = 0;
        __dv->dim[__at].extent = __base ? __extents[__at] : 0;
    }
    __cfi_pack(__dv);
    return CFI_SUCCESS;
}

static __inline__ int CFI_allocate(CFI_cdesc_t *__dv, const CFI_index_t __lower[],
                                   const CFI_index_t __upper[], size_t __length) {
    size_t __each, __bytes;
    int __at;
    if (!__dv) return CFI_INVALID_DESCRIPTOR;
    if (__dv->attribute == CFI_attribute_other) return CFI_INVALID_ATTRIBUTE;
    if (__dv->base_addr && __dv->attribute == CFI_attribute_allocatable) return CFI_ERROR_BASE_ADDR_NOT_NULL;
    if (__dv->rank && (!__lower || !__upper)) return CFI_INVALID_EXTENT;
    __bytes = __each = __cfi_is_text(__dv->type) ? __length : __dv->elem_len;
    for (__at = 0; __at < __dv->rank; __at++) {
        size_t __extent = __upper[__at] < __lower[__at] ? 0 : (size_t)__upper[__at] - (size_t)__lower[__at] + 1;
        if (__extent && __bytes > PTRDIFF_MAX / __extent) return CFI_ERROR_MEM_ALLOCATION;
        __bytes *= __extent;
    }
    {
        void *__memory = __builtin_malloc(__bytes ? __bytes : 1);
        if (!__memory) return CFI_ERROR_MEM_ALLOCATION;
        __dv->base_addr = __memory;
    }
    __dv->elem_len = __each;
    for (__at = 0; __at < __dv->rank; __at++) {
        __dv->dim[__at].lower_bound = __lower[__at];
        __dv->dim[__at].extent = __upper[__at] < __lower[__at] ? 0 : __upper[__at] - __lower[__at] + 1;
    }
    __cfi_pack(__dv);
    return CFI_SUCCESS;
}

static __inline__ int CFI_deallocate(CFI_cdesc_t *__dv) {
    if (!__dv) return CFI_INVALID_DESCRIPTOR;
    if (!__dv->base_addr) return CFI_ERROR_BASE_ADDR_NULL;
    if (__dv->attribute == CFI_attribute_other) return CFI_INVALID_ATTRIBUTE;
    __builtin_free(__dv->base_addr);
    __dv->base_addr = NULL;
    return CFI_SUCCESS;
}

static __inline__ int CFI_is_contiguous(const CFI_cdesc_t *__dv) {
    CFI_index_t __stride;
    int __at, __has_gaps = 0;
    if (!__dv || !__dv->base_addr) return 0;
    __stride = (CFI_index_t)__dv->elem_len;
    for (__at = 0; __at < __dv->rank; __at++) {
        if (__dv->dim[__at].extent == 0) return 1;
        __has_gaps |= __dv->dim[__at].extent != 1 && __dv->dim[__at].sm != __stride;
        __stride *= __dv->dim[__at].extent;
    }
    return !__has_gaps;
}

static __inline__ int CFI_section(CFI_cdesc_t *__result, const CFI_cdesc_t *__source,
                                  const CFI_index_t __lower[], const CFI_index_t __upper[],
                                  const CFI_index_t __strides[]) {
    CFI_dim_t __dims[CFI_MAX_RANK];
    char *__start;
    int __at, __rank = 0;
    if (!__result || !__source) return CFI_INVALID_DESCRIPTOR;
    if (!__source->base_addr) return CFI_ERROR_BASE_ADDR_NULL;
    if (__result->attribute == CFI_attribute_allocatable) return CFI_INVALID_ATTRIBUTE;
    if (__source->rank <= 0) return CFI_INVALID_RANK;
    if (__result->elem_len != __source->elem_len) return CFI_INVALID_ELEM_LEN;
    if (__result->type != __source->type) return CFI_INVALID_TYPE;
    __start = (char *)__source->base_addr;
    for (__at = 0; __at < __source->rank; __at++) {
        const CFI_dim_t *__whole = &__source->dim[__at];
        CFI_index_t __first = __lower ? __lower[__at] : __whole->lower_bound;
        CFI_index_t __last = __upper ? __upper[__at] : __whole->lower_bound + __whole->extent - 1;
        CFI_index_t __step = __strides ? __strides[__at] : 1;
        CFI_index_t __count = __step ? (__last - __first + __step) / __step : 1;
        if (!__upper && __whole->extent < 0) return CFI_INVALID_EXTENT;
        if (!__step && __first != __last) return CFI_ERROR_OUT_OF_BOUNDS;
        if (__count > 0 && !(__cfi_is_inside(__whole, __first)
                             && __cfi_is_inside(__whole, __first + (__count - 1) * __step)))
            return CFI_ERROR_OUT_OF_BOUNDS;
        if (__count > 0) __start += (__first - __whole->lower_bound) * __whole->sm;
        if (__step) {
            __dims[__rank].lower_bound = __result->attribute == CFI_attribute_pointer ? __first : 0;
            __dims[__rank].extent = __count > 0 ? __count : 0;
            __dims[__rank++].sm = __step * __whole->sm;
        }
    }
    if (__rank != __result->rank) return CFI_INVALID_RANK;
    __result->base_addr = __start;
    for (__at = 0; __at < __rank; __at++) __result->dim[__at] = __dims[__at];
    return CFI_SUCCESS;
}

static __inline__ int CFI_select_part(CFI_cdesc_t *__result, const CFI_cdesc_t *__source,
                                      size_t __displacement, size_t __length) {
    size_t __bytes;
    int __at;
    if (!__result || !__source) return CFI_INVALID_DESCRIPTOR;
    if (!__source->base_addr) return CFI_ERROR_BASE_ADDR_NULL;
    if (__result->attribute == CFI_attribute_allocatable) return CFI_INVALID_ATTRIBUTE;
    if (__result->rank != __source->rank) return CFI_INVALID_RANK;
    __bytes = __cfi_is_text(__result->type) ? __length : __result->elem_len;
    if (__displacement > __source->elem_len || __bytes > __source->elem_len - __displacement)
        return CFI_ERROR_OUT_OF_BOUNDS;
    __result->base_addr = (char *)__source->base_addr + __displacement;
    __result->elem_len = __bytes;
    for (__at = 0; __at < __source->rank; __at++) {
        __result->dim[__at] = __source->dim[__at];
        if (__result->attribute == CFI_attribute_other) __result->dim[__at].lower_bound = 0;
    }
    return CFI_SUCCESS;
}

static __inline__ int CFI_setpointer(CFI_cdesc_t *__result, CFI_cdesc_t *__source,
                                     const CFI_index_t __lower[]) {
    int __at;
    if (!__result) return CFI_INVALID_DESCRIPTOR;
    if (__result->attribute != CFI_attribute_pointer) return CFI_INVALID_ATTRIBUTE;
    if (__source) {
        if (__result->elem_len != __source->elem_len) return CFI_INVALID_ELEM_LEN;
        if (__result->rank != __source->rank) return CFI_INVALID_RANK;
        if (__result->type != __source->type) return CFI_INVALID_TYPE;
        if (!__source->base_addr && __source->attribute != CFI_attribute_pointer)
            return CFI_ERROR_BASE_ADDR_NULL;
    }
    __result->base_addr = __source ? __source->base_addr : NULL;
    for (__at = 0; __result->base_addr && __at < __result->rank; __at++) {
        __result->dim[__at] = __source->dim[__at];
        if (__lower) __result->dim[__at].lower_bound = __lower[__at];
    }
    return CFI_SUCCESS;
}

#endif
