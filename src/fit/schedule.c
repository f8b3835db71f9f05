#include "fit/schedule.h"

#include <math.h>

#define SHORTEST_INTERVAL 30.0
#define INTERVAL_IN_WRITES 30.0 /* so that checkpoints cost about 3% */
#define SMALL_BYTES 4e6         /* below this a write is mostly latency, and tells no rate */
#define LONGEST_STRETCH 4.0     /* measure again when the checkpoint has grown so many times */
#define LAUNCHER_SECONDS 3.0    /* that mpirun takes before our clock starts and after we exit */
#define SAFETY 1.5
#define STEPS_TO_INFER 2.5
#define ASSUMED_RATE 2e8 /* bytes a second, until a large checkpoint has told the disk's */

static double stretch(const schedule *plan, double bytes) {
    return fmax(1, bytes / fmax(plan->write_bytes, SMALL_BYTES));
}

double schedule_write_seconds(const schedule *plan, double bytes) {
    return plan->write_seconds * stretch(plan, bytes);
}

void schedule_note_step(schedule *plan, double seconds) {
    plan->step_seconds = fmax(seconds, 0.95 * plan->step_seconds);
}

void schedule_note_write(schedule *plan, double bytes, double seconds, double now) {
    plan->write_seconds = seconds;
    plan->write_bytes = bytes;
    plan->written_at = now;
}

bool schedule_checkpoint_due(const schedule *plan, const settings *values, double bytes,
                             double now) {
    const double waited = now - plan->written_at;
    if (plan->write_bytes == 0)
        return true;
    if (values->checkpoint_every != SECONDS_UNSET)
        return waited >= values->checkpoint_every;
    return stretch(plan, bytes) > LONGEST_STRETCH ||
           waited >=
               fmax(SHORTEST_INTERVAL, INTERVAL_IN_WRITES * schedule_write_seconds(plan, bytes));
}

/* Making the results costs about a step. From a draft, it costs a few steps of the whole fit. */
double schedule_results_seconds(const schedule *plan) {
    const double seconds_a_byte = plan->write_bytes > SMALL_BYTES
                                      ? plan->write_seconds / plan->write_bytes
                                      : 1 / ASSUMED_RATE;
    return plan->step_seconds * fmax(1, STEPS_TO_INFER * plan->saving) +
           plan->result_bytes * seconds_a_byte;
}

bool schedule_has_time(const settings *values, double seconds, double elapsed) {
    return values->max_time == SECONDS_UNSET ||
           elapsed + seconds + fmin(LAUNCHER_SECONDS, values->max_time / 10) < values->max_time;
}

/* One more step must leave time for a checkpoint, and for model.h5 unless that would take most of
 * the time there is. */
bool schedule_out_of_time(const schedule *plan, const settings *values, double bytes,
                          double elapsed) {
    const double results = schedule_results_seconds(plan);
    const double needed = plan->step_seconds + schedule_write_seconds(plan, bytes) +
                          (SAFETY * results < values->max_time / 2 ? results : 0);
    return !schedule_has_time(values, SAFETY * needed, elapsed);
}

/* The signal may have come a step ago. A small checkpoint is always whole: leaving out its history
 * would save no time. */
bool schedule_whole_fits_grace(const schedule *plan, const settings *values, double bytes) {
    return bytes <= SMALL_BYTES ||
           plan->step_seconds + SAFETY * schedule_write_seconds(plan, bytes) <= values->grace;
}
