/* The regression of each input on the others follows from the inverse of their correlation matrix.
 * Its eigenvalues theta within the Marchenko-Pastur bulk are replaced by their mean c (Laloux,
 * Cizeau, Potters and Bouchaud 2000), which leaves
 *
 *     c P = I + sum_k (c / theta_k - 1) q_k q_k'
 *
 * and needs no m x m matrix when the rows are fewer. */
#include "models/linear/correlated_inputs.h"

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/sample.h"

enum { MOST_COMPONENTS = 32, ROWS_A_COMPONENT = 4 };
#define EDGE_MARGIN 1.1       /* chance takes an eigenvalue a little beyond the bulk's edge */
#define LEAST_EIGENVALUE 1e-4 /* so that inputs which repeat each other have an inverse */

typedef struct {
    matrix Z;       /* the inputs that vary, centred and of length 1 [n, v] */
    size_t *unit;   /* of each [v] */
    double *length; /* before that scaling [v] */
    matrix axes;    /* the eigenvectors of the smaller of Z'Z and Z Z' */
    double *theta;
    size_t high, low; /* the eigenvalues above the bulk, and below it */
    double bulk;      /* c */
} spectrum;

size_t correlated_most_components(size_t units) {
    return min_size(MOST_COMPONENTS, units - 1);
}

/* In the place of X. */
static void standardize(spectrum *self, const recordings *data, matrix X) {
    self->Z = mat_strided(X.at, X.rows, 0, X.stride);
    for (size_t i = 0; i < X.columns; i++) {
        double mean = 0, squares = 0;
        for (size_t row = 0; row < X.rows; row++)
            mean += X.at[row * X.stride + i] / (double)X.rows;
        for (size_t row = 0; row < X.rows; row++)
            squares += square(X.at[row * X.stride + i] - mean);
        if (data->x.constant[i] || !(squares > VARIANCE_FLOOR * (double)X.rows))
            continue;
        const size_t j = self->Z.columns++;
        self->unit[j] = i;
        self->length[j] = sqrt(squares);
        for (size_t row = 0; row < X.rows; row++)
            X.at[row * X.stride + j] = (X.at[row * X.stride + i] - mean) / self->length[j];
    }
}

/* Takes the eigenvalue that lies furthest outside the bulk of the others, until none does. */
static void find_bulk(spectrum *self) {
    const size_t n = self->Z.rows, v = self->Z.columns;
    const size_t most = min_size(correlated_most_components(v), n / ROWS_A_COMPONENT);
    for (double sum = (double)v;;) {
        const double left = (double)(v - self->high - self->low);
        self->bulk = fmax(sum / left, LEAST_EIGENVALUE);
        if (self->high + self->low == most)
            return;
        const double width = sqrt(left / (double)(n - 1));
        const double top = self->theta[self->high];
        const double bottom = n > v ? self->theta[v - 1 - self->low] : INFINITY;
        const double above = top / (self->bulk * square(1 + width));
        const double below = self->bulk * square(1 - width) / bottom;
        if (fmax(above, below) < EDGE_MARGIN)
            return;
        sum -= above >= below ? top : bottom;
        ++*(above >= below ? &self->high : &self->low);
    }
}

static size_t index_of(const spectrum *self, size_t component) {
    return component < self->high ? component : self->Z.columns - 1 - (component - self->high);
}

/* A unit's residual is (P z)_i / P_ii, and its variance (P Z'Z P)_ii / P_ii^2. `Q` has the q_k. */
static void write_regression(const spectrum *self, matrix Q, network *net) {
    const size_t m = net->units;
    for (size_t j = 0; j < Q.columns; j++) {
        const size_t i = self->unit[j];
        double precision = 1, variance = 1;
        for (size_t k = 0; k < Q.rows; k++) {
            const double theta = self->theta[index_of(self, k)], w = self->bulk / theta - 1;
            const double q = Q.at[k * Q.stride + j];
            precision += w * square(q);
            variance += w * (2 + w) * theta * square(q);
            net->component_weights[k * m + i] = q / self->length[j];
            net->component_loadings[k * m + i] = -w * q * self->length[j];
        }
        for (size_t k = 0; k < Q.rows; k++)
            net->component_loadings[k * m + i] /= precision;
        net->observed_var[i] *= fmin(fmax(variance / square(precision), LEAST_EIGENVALUE), 1);
    }
}

/* Local. False if memory or the decomposition fails. */
static bool regress(const recordings *data, matrix X, pool *passing, network *net) {
    const size_t m = net->units, side = min_size(X.rows, m);
    spectrum self = {.unit = pool_take(passing, m, sizeof(size_t)),
                     .length = pool_doubles(passing, m, 1),
                     .theta = pool_doubles(passing, side, 1)};
    double *products = pool_doubles(passing, side, side);
    double *vectors = pool_doubles(passing, correlated_most_components(m), m);
    if (passing->failed)
        return false;
    standardize(&self, data, X);
    const size_t n = X.rows, v = self.Z.columns, count = min_size(n, v);
    if (v < 2)
        return true;
    self.axes = mat(products, count, count);
    matrix_gram(1, n < v ? self.Z : transposed(self.Z), 0, self.axes);
    if (!matrix_eigen(self.axes, self.theta))
        return false;
    for (size_t k = 0; k < count; k++)
        self.theta[k] = fmax(self.theta[k], LEAST_EIGENVALUE);
    find_bulk(&self);
    net->components = self.high + self.low;
    const matrix Q = mat(vectors, net->components, v);
    for (size_t k = 0; k < Q.rows; k++) {
        const matrix axis = matrix_rows(self.axes, index_of(&self, k), 1);
        if (n < v)
            matrix_multiply(1 / sqrt(self.theta[k]), axis, self.Z, 0, matrix_rows(Q, k, 1));
        else
            matrix_copy(axis, matrix_rows(Q, k, 1));
    }
    write_regression(&self, Q, net);
    return true;
}

static status fit_with(const problem *job, const recordings *data, pool *passing, network *net,
                       failure *error) {
    paired_sample rows;
    TRY(sample_gather(job, data, passing, &rows, error));
    const bool done = !comm_is_root(job->ranks) || regress(data, rows.X, passing, net);
    TRY(comm_check_pool(job->ranks, passing, error));
    return comm_agree(job->ranks,
                      done ? STATUS_OK
                           : BREAK_DOWN(error, "the activity's correlations cannot be decomposed"),
                      error);
}

status correlated_inputs_fit(const problem *job, const recordings *data, network *net,
                             failure *error) {
    const size_t m = net->units;
    net->components = 0;
    for (size_t i = 0; i < m; i++)
        net->observed_var[i] = fmax(data->x.squares[i] / data->rows, VARIANCE_FLOOR);
    pool passing = {0};
    const status result = fit_with(job, data, &passing, net, error);
    pool_free(&passing);
    TRY(result);
    comm_broadcast(job->ranks, &net->components, sizeof net->components);
    comm_broadcast(job->ranks, net->observed_var, m * sizeof(double));
    comm_broadcast(job->ranks, net->component_weights, net->components * m * sizeof(double));
    comm_broadcast(job->ranks, net->component_loadings, net->components * m * sizeof(double));
    network_find_own_weights(net);
    return STATUS_OK;
}
