/* Adds the counts of code that was compiled with --coverage to its .gcda files. LLVM's pass calls
   these functions, which GCC's libgcov lacks. Each executable and shared library has its own copy.

   A file is 32-bit words: a header, then records of a tag, a length and a body. One object always
   writes the same records, so an old count lies just where the new one goes. */

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

enum { MAGIC = 0x67636461, FUNCTION = 0x01000000, ARCS = 0x01a10000 };
static const uint32_t SUMMARY = 0xa1000000;

static struct unit {
    void (*write)(void), (*reset)(void);
    struct unit *next;
} *units;

static int file = -1;
static off_t position;

static void put(const void *data, size_t bytes) {
    if (file >= 0 && pwrite(file, data, bytes, position) != (ssize_t)bytes) {
        perror("ferry: cannot write the counts of --coverage");
        close(file);
        file = -1;
    }
    position += bytes;
}

/* Leaves `data` alone past the end of the file. */
static void peek(void *data, size_t bytes) {
    if (file >= 0 && pread(file, data, bytes, position) < 0) perror("ferry: cannot read earlier counts");
}

void llvm_gcda_start_file(const char *path, uint32_t version, uint32_t stamp) {
    position = 0;
    file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) perror(path);
    /* The ranks of a job end together. */
    else flock(file, LOCK_EX);
    uint32_t header[3] = {MAGIC, version, stamp}, old[3] = {0};
    peek(old, sizeof old);
    int is_of_another_build = old[0] != MAGIC || old[1] != version || old[2] != stamp;
    if (file >= 0 && is_of_another_build && ftruncate(file, 0) != 0) perror(path);
    put(header, sizeof header);
}

void llvm_gcda_emit_function(uint32_t number, uint32_t line_sum, uint32_t graph_sum) {
    put((uint32_t[]){FUNCTION, 3, number, line_sum, graph_sum}, 20);
}

void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counters) {
    enum { BATCH = 128 };
    put((uint32_t[]){ARCS, 2 * count}, 8);
    for (uint32_t done = 0; done < count; done += BATCH) {
        uint64_t sums[BATCH] = {0};
        uint32_t taken = count - done < BATCH ? count - done : BATCH;
        peek(sums, taken * sizeof *sums);
        for (uint32_t i = 0; i < taken; i++) sums[i] += counters[done + i];
        put(sums, taken * sizeof *sums);
    }
}

void llvm_gcda_summary_info(void) {
    uint32_t old[4] = {0};
    peek(old, sizeof old);
    put((uint32_t[]){SUMMARY, 2, old[2] + 1, 0}, 16);
}

void llvm_gcda_end_file(void) {
    put((uint32_t[]){0, 0}, 8);
    if (file >= 0) close(file);
    file = -1;
}

void llvm_gcov_init(void (*write)(void), void (*reset)(void)) {
    struct unit *unit = malloc(sizeof *unit);
    if (!unit) return;
    *unit = (struct unit){write, reset, units};
    units = unit;
}

/* After the program's own destructors, whose lines count too. Code also calls it before `exec`. */
__attribute__((destructor(101))) void llvm_writeout_files(void) {
    for (struct unit *unit = units; unit; unit = unit->next) unit->write();
}

void llvm_reset_counters(void) {
    for (struct unit *unit = units; unit; unit = unit->next) unit->reset();
}

/* Stands for `fork`, so that a child does not count its parent's lines again. */
pid_t __gcov_fork(void) {
    pid_t child = fork();
    if (child == 0) llvm_reset_counters();
    return child;
}
