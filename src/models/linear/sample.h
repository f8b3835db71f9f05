/* The rows of both tables, or of a long table some runs of them, whole on every rank. The repeats
 * are measured on these, and held-out rows come from them. */
#pragma once

#include "models/linear/recordings.h"

enum { SAMPLE_RUNS = 20 }; /* of neighbouring rows, evenly spaced */
#define NO_STIMULUS SIZE_MAX

typedef struct {
    matrix X, Y;      /* on the fit's scale, but not centred [rows, m] */
    size_t *stimulus; /* [rows]: from 0, or NO_STIMULUS for an empty label or an extreme row */
    size_t stimuli;   /* 0 if no column names them */
} paired_sample;

/* How many rows a sample of the job's tables has. Local. */
size_t sample_rows(const problem *job);

/* The label column that names each row's stimulus: that of --stimulus, or one with a usual name.
 * The texts are null if there is none. Local. */
typedef struct {
    const text_list *texts;
    size_t first, stride;
} stimulus_column;

stimulus_column sample_stimulus_column(const problem *job);

/* The same for any rank count. Checks the pool. Collective. */
status sample_gather(const problem *job, const recordings *data, pool *memory, paired_sample *out,
                     failure *error);
