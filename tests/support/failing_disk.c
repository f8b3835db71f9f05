/* For LD_PRELOAD: a disk that fails. In a file whose path holds "fails_at_N", read number N (from
 * 0) gives EIO, as from a file server that is away for a moment. Programs read such files in turn.
 * The last model of a sweep under "slow_disk" takes over a second to begin. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_BYTES = 4096 };

/* What follows from `marker` in the file's path, or null. */
static const char *find_in_path(int file, const char *marker, char path[PATH_BYTES]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, PATH_BYTES - 1) > 0 ? strstr(path, marker) : NULL;
}

static bool fails(int file) {
    static long last_case = -1, reads;
    static const char marker[] = "fails_at_";
    char path[PATH_BYTES] = "";
    const char *found = find_in_path(file, marker, path);
    if (!found)
        return false;
    const long this_case = strtol(found + strlen(marker), NULL, 10);
    reads = this_case == last_case ? reads + 1 : 0;
    last_case = this_case;
    if (reads == this_case)
        errno = EIO;
    return reads == this_case;
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
ssize_t read(int file, void *target, size_t bytes) {
    return fails(file) ? -1 : REAL(read)(file, target, bytes);
}

ssize_t write(int file, const void *source, size_t bytes) {
    char path[PATH_BYTES] = "";
    const char *found = find_in_path(file, "slow_disk", path);
    if (found && strstr(found, "all-rows/model.h5") && lseek(file, 0, SEEK_CUR) == 0)
        usleep(1200000);
    return REAL(write)(file, source, bytes);
}

ssize_t pread(int file, void *target, size_t bytes, off_t offset) {
    return fails(file) ? -1 : REAL(pread)(file, target, bytes, offset);
}

ssize_t pread64(int file, void *target, size_t bytes, off64_t offset) {
    return pread(file, target, bytes, offset);
}

size_t fread(void *target, size_t size, size_t count, FILE *stream) {
    return fails(fileno(stream)) ? 0 : REAL(fread)(target, size, count, stream);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
