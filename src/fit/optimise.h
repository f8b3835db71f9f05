/* What a step means for the fit: the trace, the convergence test and the model's stages. Private to
 * fit/. */
#pragma once

#include "fit/state.h"

/* As lbfgs_evaluate. A line search backs away from a point that has no value, but a round or a
 * hand-over can leave x itself just past the edge of what will factor. Then the jitter is raised.
 */
bool optimise_evaluate(run *state);

/* Evaluates at the start, and makes it the trace's first entry. Collective. */
status optimise_begin(run *state, failure *error);

/* After the evaluation at a restored x. If a later release reads the data differently, so that the
 * objective is another one, the history and the convergence test begin again. Local. */
void optimise_take_up(run *state);

/* After a step, or with `moved` false after a stall. Collective. */
status optimise_review(run *state, bool moved, failure *error);

/* Where the run stands. Local. */
const model_stage *optimise_stage(const run *state);

/* The mean gain of the last steps; infinite until there are enough of them. Local. */
double optimise_gain(const run *state);
