/* Set-up and tear-down for a test that runs on several ranks. */
#pragma once

#include "comm/launch.h"
#include "support.h"

static comm world;

static inline int begin_ranks(void **state) {
    (void)state;
    failure error;
    return (int)launch_begin(&world, &error);
}

static inline int end_ranks(void **state) {
    (void)state;
    launch_end(&world);
    return 0;
}
