/* When to checkpoint and when to stop, from measured times. Pure arithmetic on the root's clock. */
#pragma once

#include <stdbool.h>

#include "config/settings.h"

typedef struct {
    double step_seconds;               /* of a slow recent step */
    double write_seconds, write_bytes; /* of the last checkpoint; 0 before the first */
    double written_at;
    double result_bytes; /* about what model.h5 will hold */
    double saving;       /* as in `model`; 0 outside a draft */
} schedule;

void schedule_note_step(schedule *plan, double seconds);
void schedule_note_write(schedule *plan, double bytes, double seconds, double now);

/* `bytes` is the size of a whole checkpoint now; `elapsed` counts as --max-time does. */
bool schedule_checkpoint_due(const schedule *plan, const settings *values, double bytes,
                             double now);
bool schedule_out_of_time(const schedule *plan, const settings *values, double bytes,
                          double elapsed);

/* How long a checkpoint of `bytes` would take, and how long making and writing model.h5. */
double schedule_write_seconds(const schedule *plan, double bytes);
double schedule_results_seconds(const schedule *plan);

/* Whether work of so many seconds, begun now, would end within --max-time. */
bool schedule_has_time(const settings *values, double seconds, double elapsed);

/* Whether a whole checkpoint can be written between SIGTERM and SIGKILL. */
bool schedule_whole_fits_grace(const schedule *plan, const settings *values, double bytes);
