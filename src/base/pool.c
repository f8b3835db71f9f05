#include "base/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#endif

enum { ALIGNMENT = 64, WORTH_CHECKING = 1 << 26 };

struct pool_block {
    struct pool_block *next;
    size_t bytes;
};

static size_t lead_of(const struct pool_block *block) {
    return ALIGNMENT - (uintptr_t)block % ALIGNMENT;
}

void *pool_take(pool *memory, size_t count, size_t size) {
    const double bytes = (double)count * (double)size;
    memory->bytes += bytes;
    const bool possible = bytes < WORTH_CHECKING || memory->bytes <= machine_memory();
    struct pool_block *block = possible ? calloc(1, count * size + ALIGNMENT) : NULL;
    if (!block) {
        memory->failed = true;
        return NULL;
    }
    *block = (struct pool_block){memory->blocks, count * size};
    memory->blocks = block;
    const size_t lead = lead_of(block);
    char *start = (char *)block + lead;
    ASAN_POISON_MEMORY_REGION(start + count * size, ALIGNMENT - lead);
    return start;
}

double *pool_doubles(pool *memory, size_t rows, size_t columns) {
    const bool overflows = columns > SIZE_MAX / sizeof(double);
    return pool_take(memory, rows, overflows ? SIZE_MAX : columns * sizeof(double));
}

char *pool_copy_text(pool *memory, const char *text) {
    const size_t bytes = strlen(text) + 1;
    char *copy = pool_take(memory, bytes, 1);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

void pool_give_back(pool *memory, const void *taken) {
    for (struct pool_block **link = &memory->blocks; *link; link = &(*link)->next) {
        struct pool_block *block = *link;
        if ((char *)block + lead_of(block) == taken) {
            *link = block->next;
            memory->bytes -= (double)block->bytes;
            free(block);
            return;
        }
    }
}

void pool_shrink(pool *memory, const void *taken, size_t bytes) {
    struct pool_block *block = memory->blocks;
    while (block && (char *)block + lead_of(block) != taken)
        block = block->next;
    if (!block || bytes >= block->bytes)
        return;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), spare = block->bytes - bytes;
    char *tail = (char *)block + lead_of(block) + bytes;
    const size_t to_page = page - (uintptr_t)tail % page;
    if (spare > to_page)
        madvise(tail + to_page, (spare - to_page) / page * page, MADV_DONTNEED);
    memory->bytes -= (double)spare;
    block->bytes = bytes;
}

void pool_absorb(pool *memory, pool *other) {
    struct pool_block **end = &memory->blocks;
    while (*end)
        end = &(*end)->next;
    *end = other->blocks;
    memory->bytes += other->bytes;
    memory->failed |= other->failed;
    *other = (pool){0};
}

void pool_free(pool *memory) {
    while (memory->blocks) {
        struct pool_block *next = memory->blocks->next;
        free(memory->blocks);
        memory->blocks = next;
    }
    *memory = (pool){0};
}
