#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The tightest limit on the control group `group` and its ancestors. Consumes `group`. */
static double group_limit(const char *mount, char *group, const char *name) {
    double limit = INFINITY;
    for (char *end = strchr(group, '\n'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX], line[32];
        snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        const double bytes = fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
        limit = bytes > 0 ? fmin(limit, bytes) : limit; /* "max" reads as 0 */
        fclose(file);
    }
    return limit;
}

double machine_memory(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return bytes;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        char *first_version = strstr(line, ":memory:");
        if (first_version)
            bytes = fmin(bytes, group_limit("/sys/fs/cgroup/memory", first_version + 8,
                                            "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            bytes = fmin(bytes, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(groups);
    return bytes;
}

double machine_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
