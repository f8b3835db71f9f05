#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fit/schedule.h"

#define GIGABYTE 1e9

static settings defaults(void) {
    settings values;
    settings_defaults(&values);
    return values;
}

/* The last checkpoint ended at time 0. */
static schedule measured(double step_seconds, double bytes, double write_seconds) {
    schedule plan = {0};
    schedule_note_step(&plan, step_seconds);
    schedule_note_write(&plan, bytes, write_seconds, 0);
    return plan;
}

static void first_checkpoint_is_due_at_once(void **unused) {
    (void)unused;
    settings values = defaults();
    values.checkpoint_every = 1e6;
    assert_true(schedule_checkpoint_due(&(schedule){0}, &values, 1000, 0));
}

static void default_interval_follows_the_write_time(void **unused) {
    (void)unused;
    const settings values = defaults();
    const schedule quick = measured(1, GIGABYTE, 0.01), slow = measured(1, GIGABYTE, 20);
    assert_false(schedule_checkpoint_due(&quick, &values, GIGABYTE, 29));
    assert_true(schedule_checkpoint_due(&quick, &values, GIGABYTE, 30));
    assert_false(schedule_checkpoint_due(&slow, &values, GIGABYTE, 599));
    assert_true(schedule_checkpoint_due(&slow, &values, GIGABYTE, 600));
    assert_false(schedule_checkpoint_due(&slow, &values, 2 * GIGABYTE, 1199));
}

static void a_grown_checkpoint_is_measured_again_unless_small(void **unused) {
    (void)unused;
    const settings values = defaults();
    const schedule large = measured(1, GIGABYTE, 1), small = measured(1, 1000, 1);
    assert_true(schedule_checkpoint_due(&large, &values, 5 * GIGABYTE, 1));
    assert_false(schedule_checkpoint_due(&small, &values, 21000, 1));
}

static void a_given_interval_is_kept(void **unused) {
    (void)unused;
    settings values = defaults();
    const schedule plan = measured(1, GIGABYTE, 20);
    values.checkpoint_every = 5;
    assert_false(schedule_checkpoint_due(&plan, &values, 9 * GIGABYTE, 4.9));
    assert_true(schedule_checkpoint_due(&plan, &values, GIGABYTE, 5));
    values.checkpoint_every = 0;
    assert_true(schedule_checkpoint_due(&plan, &values, GIGABYTE, 0));
}

/* A simulated run, whose history grows for 20 steps and whose every fifth step is slow. */
static double time_of_exit(const settings *values, double step_seconds, double bytes_a_second) {
    schedule plan = {0};
    double now = 0;
    for (int step = 0;; step++) {
        const double bytes = GIGABYTE * (1 + (step < 20 ? step : 20)) / 21,
                     write = bytes / bytes_a_second;
        if (schedule_checkpoint_due(&plan, values, bytes, now)) {
            now += write;
            schedule_note_write(&plan, bytes, write, now);
            if (schedule_out_of_time(&plan, values, bytes, now))
                return now + step_seconds; /* model.h5 */
        } else if (schedule_out_of_time(&plan, values, bytes, now)) {
            return now + write + step_seconds;
        }
        const double seconds = step_seconds * (step % 5 ? 1 : 2);
        now += seconds;
        schedule_note_step(&plan, seconds);
    }
}

static void max_time_is_met_and_used(void **unused) {
    (void)unused;
    settings values = defaults();
    static const double steps[] = {0.1, 3, 20}, writes[] = {0.1, 5, 60};
    for (int limit = 200; limit < 4000; limit += 37)
        for (size_t i = 0; i < 9; i++) {
            const double step = steps[i / 3], write = writes[i % 3];
            values.max_time = limit;
            const double ended = time_of_exit(&values, step, GIGABYTE / write);
            assert_true(ended <= limit - 2 && ended >= limit - 3 - 6 * step - 2 * write);
        }
    values.max_time = SECONDS_UNSET;
    assert_false(schedule_out_of_time(&(schedule){0}, &values, GIGABYTE, 1e9));
}

static void history_is_dropped_only_when_that_helps(void **unused) {
    (void)unused;
    settings values = defaults();
    values.grace = 30;
    const schedule plan = measured(1, GIGABYTE, 10), slow_steps = measured(25, GIGABYTE, 10);
    assert_true(schedule_whole_fits_grace(&plan, &values, GIGABYTE));
    assert_false(schedule_whole_fits_grace(&plan, &values, 3 * GIGABYTE));
    assert_false(schedule_whole_fits_grace(&slow_steps, &values, GIGABYTE));
    values.grace = 0;
    assert_true(schedule_whole_fits_grace(&plan, &values, 1e6));
}

static void time_is_kept_for_large_results_unless_they_would_take_most_of_it(void **unused) {
    (void)unused;
    settings values = defaults();
    schedule plan = measured(1, GIGABYTE, 10);
    plan.result_bytes = 10 * GIGABYTE;
    assert_true(fabs(schedule_results_seconds(&plan) - 101) < 1e-9);
    values.max_time = 1000;
    assert_false(schedule_out_of_time(&plan, &values, GIGABYTE, 800));
    assert_true(schedule_out_of_time(&plan, &values, GIGABYTE, 880));
    values.max_time = 120;
    assert_false(schedule_out_of_time(&plan, &values, GIGABYTE, 90));
    assert_false(schedule_has_time(&values, schedule_results_seconds(&plan), 90));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_checkpoint_is_due_at_once),
        cmocka_unit_test(default_interval_follows_the_write_time),
        cmocka_unit_test(a_grown_checkpoint_is_measured_again_unless_small),
        cmocka_unit_test(a_given_interval_is_kept),
        cmocka_unit_test(time_is_kept_for_large_results_unless_they_would_take_most_of_it),
        cmocka_unit_test(max_time_is_met_and_used),
        cmocka_unit_test(history_is_dropped_only_when_that_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
