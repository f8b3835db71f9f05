/* What speaks for the first record, or the first column, of a text table being names. Local. */
#pragma once

#include "io/formats/text_survey.h"

/* The tokens of a line that may be names, each beside the data that it would name. */
typedef struct {
    size_t words, numbers;
    bool quoted;                    /* its numbers are, and the data are not */
    bool whole;                     /* its numbers are digits only */
    bool rising;                    /* like years or wavelengths */
    bool from_zero;                 /* 0, 1, 2, ...: pandas' default names */
    bool in_runs;                   /* 0, 1, 2, 0, 1: those of frames put side by side */
    bool stands_out;                /* whole, beside data that are mostly not */
    size_t repeats, repeated_zeros; /* numbers that equal the one before */
    double last;
    double chance_of_whole;           /* that a line of the data is all whole */
    size_t compared, far, neighbours; /* numbers, those far outside their data, and those data */
} evidence;

/* From column `start` on, the record being `shift` tokens short. */
evidence evidence_of_first_record(const text_survey *survey, size_t start, size_t shift);

/* As far as the survey's corner goes. The table has two columns or more. */
evidence evidence_of_first_column(const text_survey *survey);

/* Mostly words, or quoted. */
bool evidence_is_plain(evidence seen);

/* Whole numbers where the data hardly ever are. A first state such as 1, 0, 0 is whole too, so
 * repeats count against names, unless a word leads them, as in "day, 1, 1, 2, 2". */
bool evidence_differs_in_kind(evidence seen, bool led_by_word);

/* Most of its numbers lie far outside the data that they would name. */
bool evidence_lies_far_off(evidence seen);

/* Too little to take numbers for names, but enough to warn that they were not. */
bool evidence_leaves_doubt(evidence seen);
