#include "fit/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "fit/batches.h"
#include "fit/dataset.h"
#include "fit/drafts.h"
#include "fit/training_rows.h"
#include "models/views.h"

static void put_names(const problem *job, bundle *out) {
    const table *data = problem_data(job);
    for (const job_table *one = job->tables->of; one < job->tables->of + job->tables->count;
         one++) {
        const char *name = ROLES[one->role].column_names;
        if (name && !bundle_find(out, view_path(one->view, name).text))
            bundle_put_names(out, view_path(one->view, name).text, one->rows.column_names);
    }
    bundle_put_row_names(out, "names/rows", data->row_names, data->rows, 0);
    training_rows_put_labels(job, out);
    batches_put(job, out);
}

static void put_times(const stopwatch *time, bundle *out) {
    bundle_put_number(out, "run/seconds/total", machine_seconds() - time->began);
    bundle_put_number(out, "run/seconds/start", time->start);
    bundle_put_number(out, "run/seconds/evaluations", time->evaluations);
    bundle_put_number(out, "run/seconds/optimiser", time->steps - time->evaluations);
    bundle_put_number(out, "run/seconds/handovers", time->handovers);
    bundle_put_number(out, "run/seconds/checkpoints", time->checkpoints);
    bundle_put_number(out, "run/seconds/collectives", comm_seconds() - time->collectives_before);
}

static void explain_stop(const run *state, stop_reason reason, bundle *out) {
    static const char *const openings[] = {
        [STOP_CONVERGED] = "Converged",           [STOP_STALLED] = "Stalled",
        [STOP_MAX_EVALS] = "Reached --max-evals", [STOP_MAX_TIME] = "Stopped for --max-time",
        [STOP_REQUESTED] = "Stopped on request",
    };
    bundle_add_line(out, "summary/stop",
                    "%s after %" PRId64 " evaluations, with the objective at %.2f.",
                    openings[reason], state->solver.evaluations, bundle_number(out, "objective"));
    if (state->drafts.done < state->drafts.count)
        bundle_add_line(
            out, "summary/stop",
            "That was in %s. All rows are placed under it, and the objective is theirs.",
            drafts_title(state).text);
    else if (state->drafts.count > 0)
        bundle_add_line(
            out, "summary/stop",
            "The first %.0f evaluations were of drafts, and the rest exact on all rows.",
            state->trace.evaluations[state->drafts.ends[state->drafts.count - 1] - 1]);
    if (reason == STOP_STALLED) {
        bundle_add_line(out, "summary/warnings",
                        "Not converged: no step improves the objective any more. The result is the "
                        "last good state, and is usually at the limit of the arithmetic.");
    } else if (reason != STOP_CONVERGED) {
        bundle_add_line(out, "summary/warnings", "Not converged: the objective may still improve.");
        bundle_add_line(out, "summary/stop",
                        "What is in use, and any advice that rests on it, may still change.");
        if (reason == STOP_MAX_EVALS)
            bundle_add_line(out, "summary/advice",
                            "To go on, run ardent resume with --max-evals %zu.",
                            4 * state->job->settings->max_evals);
    }
}

/* In place of "auto". */
static void put_sizes(const run *state, bundle *out) {
    for (size_t i = 0; i < COUNT_OF(state->kind->sizes) && state->kind->sizes[i]; i++)
        if (settings_sizes(state->values, state->kind->sizes[i])->is_auto) {
            phrase name, size;
            snprintf(name.text, sizeof name.text, "settings/%s", state->kind->sizes[i]);
            snprintf(size.text, sizeof size.text, "%zu", state->model.sizes[i]);
            bundle_put_text(out, name.text, size.text);
        }
}

void run_describe(const run *state, stop_reason reason, bundle *out) {
    bundle_put_copy(out, "trace/evaluations", state->trace.evaluations, state->trace.count);
    bundle_put_copy(out, "trace/objective", state->trace.objective, state->trace.count);
    drafts_put(state, out);
    put_names(state->job, out);
    dataset_put_preparation(state->job->tables, out);
    record_put(state->job, COMMAND_FIT, state->data_print, out);
    put_sizes(state, out);
    bundle_put_text(out, "run/title", state->kind->title);
    bundle_put_text(out, "run/engine", state->model.engine);
    bundle_put_text(out, "run/stop_reason", stop_reason_name(reason));
    bundle_put_integer(out, "run/evaluations", state->solver.evaluations);
    bundle_put_integer(out, "run/bit_exact", state->bit_exact);
    put_times(&state->time, out);
    dataset_put_warnings(state->job->tables, out);
    explain_stop(state, reason, out);
}
