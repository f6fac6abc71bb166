// Each function returns 0, or the line of the check that failed.
#include <ISO_Fortran_binding.h>
#include <string.h>

#define NEED(holds) if (!(holds)) return __LINE__

// gfortran's functions check nothing.
#ifdef TRUSTS_CALLERS
#define REFUSED(holds)
#else
#define REFUSED NEED
#endif

int weigh(CFI_cdesc_t *a, CFI_cdesc_t *name);
void grow(CFI_cdesc_t *a);

int inspect(const CFI_cdesc_t *a, const CFI_cdesc_t *text) {
    CFI_index_t last[] = {1, 2};
    NEED(a->version == CFI_VERSION && a->rank == 2 && a->type == CFI_type_int);
    NEED(a->attribute == CFI_attribute_other && a->elem_len == sizeof(int) && !CFI_is_contiguous(a));
    NEED(a->dim[0].lower_bound == 0 && a->dim[1].extent == 3 && *(int *)CFI_address(a, last) == 12);
    NEED(text->type == CFI_type_char && text->elem_len == 4 && !memcmp(text->base_addr, "four", 4));
    return 0;
}

int provide(CFI_cdesc_t *a, CFI_cdesc_t *text, CFI_cdesc_t *p, CFI_cdesc_t *whole) {
    CFI_index_t low[] = {-1}, high[] = {1}, first[] = {1, 0}, last[] = {1, 3}, steps[] = {0, 2}, seven[] = {7};
    CFI_CDESC_T(1) room;
    CFI_cdesc_t *row = (CFI_cdesc_t *)&room;
    NEED(a->attribute == CFI_attribute_allocatable && CFI_allocate(a, low, high, 0) == CFI_SUCCESS);
    REFUSED(CFI_allocate(a, low, high, 0) == CFI_ERROR_BASE_ADDR_NOT_NULL);
    memcpy(a->base_addr, (int[]){10, 20, 30}, 3 * sizeof(int));
    NEED(CFI_allocate(text, NULL, NULL, 5) == CFI_SUCCESS);
    memcpy(text->base_addr, "hello", 5);
    NEED(CFI_establish(row, NULL, CFI_attribute_other, CFI_type_int, 0, 1, NULL) == CFI_SUCCESS);
    NEED(CFI_section(row, whole, first, last, steps) == CFI_SUCCESS);
    NEED(CFI_setpointer(p, row, seven) == CFI_SUCCESS);
    return 0;
}

int call_back(void) {
    struct pair { int key, value; } pairs[] = {{1, 10}, {2, 20}, {3, 30}};
    CFI_index_t three[] = {3};
    CFI_CDESC_T(2) rooms[4];
    CFI_cdesc_t *all = (CFI_cdesc_t *)&rooms[0], *values = (CFI_cdesc_t *)&rooms[1];
    CFI_cdesc_t *name = (CFI_cdesc_t *)&rooms[2], *matrix = (CFI_cdesc_t *)&rooms[3];
    CFI_establish(all, pairs, CFI_attribute_other, CFI_type_struct, sizeof *pairs, 1, three);
    CFI_establish(values, NULL, CFI_attribute_other, CFI_type_int, 0, 1, NULL);
    CFI_establish(name, "abcd", CFI_attribute_other, CFI_type_char, 4, 0, NULL);
    NEED(CFI_select_part(values, all, offsetof(struct pair, value), 0) == CFI_SUCCESS);
    NEED(weigh(values, name) == 4360 && pairs[2].value == -30 && pairs[2].key == 3);
    CFI_establish(matrix, NULL, CFI_attribute_allocatable, CFI_type_double, 0, 2, NULL);
    grow(matrix);
    NEED(matrix->rank == 2 && matrix->dim[1].extent == 3 && ((double *)matrix->base_addr)[5] == 2);
    NEED(CFI_deallocate(matrix) == CFI_SUCCESS);
    REFUSED(CFI_deallocate(matrix) == CFI_ERROR_BASE_ADDR_NULL);
    return 0;
}
