/* What passes between a view's rows and its bound (docs/gplvm.md, eq. 5 to 8). G counts the
 * patterns of gaps, and columns are by place. */
#pragma once

/* Over the rows that each pattern observes. */
typedef struct {
    double *pairs; /* [G, pairs]: C; null where the rows are known */
    double *gram;  /* [G, M, M]: W W', the lower triangle */
    double *cross; /* [D, M]: c' = Y' W' */
} row_sums;

/* The bound's slopes, in the forms that the pass back over the rows uses. */
typedef struct {
    double *of_pairs; /* [G, pairs]: dF/dC; null where the rows are known */
    double *of_gram;  /* [G, M, M]: H L^-1 */
    double *of_cross; /* [D, M]: beta a' L^-1 */
} sum_slopes;
