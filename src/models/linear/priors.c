#include "models/linear/priors.h"

#include "base/numbers.h"

#define IMAGINED_ROWS 2.0
#define USUAL_ODDS (-5.0) /* the mean logit of the inputs' noise, where the data say nothing */
#define MEAN_ODDS_SPREAD 3.0
#define IMAGINED_UNITS 8.0 /* whose logits lie about that mean with the next spread */
#define USUAL_ODDS_SPREAD 0.7

/* -1/2 tr(T C^-1 T' U diag(alpha) U') */
static double observed_term(relevance prior, matrix U, matrix T, scratch room, matrix grad_U,
                            matrix grad_T) {
    const size_t K = U.rows;
    const matrix L = mat(prior.column_cholesky, K, K);
    const matrix weighed =
        relevance_weigh(U, prior.row_precision, scratch_wide(&room, K, U.columns));
    const matrix overlap = scratch_small(&room, K, K);   /* U diag(alpha) U' */
    const matrix half = scratch_small(&room, K, K);      /* T C^-1 */
    const matrix precision = scratch_small(&room, K, K); /* T C^-1 T' */
    matrix_copy(T, half);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), half);
    matrix_triangular_solve(FROM_RIGHT, L, half);
    matrix_copy(half, precision);
    matrix_triangular_multiply(FROM_RIGHT, transposed(T), precision);
    matrix_multiply(1, weighed, transposed(U), 0, overlap);
    matrix_multiply(-1, overlap, half, 1, grad_T);
    matrix_multiply(-1, precision, weighed, 1, grad_U);
    return -vector_dot(precision.at, overlap.at, K * K) / 2;
}

/* -1/2 tr(G' C^-1 G diag(alpha)), with G = T^-1 B */
static double hidden_term(relevance prior, const network *net, matrix T, scratch room,
                          matrix grad_B, matrix grad_T) {
    const size_t K = net->factors, H = net->hidden;
    const matrix L = mat(prior.column_cholesky, K, K), G = scratch_small(&room, K, H);
    const matrix minus_grad_G = scratch_small(&room, K, H),
                 minus_grad_B = scratch_small(&room, K, H);
    matrix_copy(network_coupling(net), G);
    matrix_triangular_solve(FROM_LEFT, T, G);
    relevance_weigh(G, prior.row_precision + net->units, minus_grad_G);
    matrix_triangular_solve(FROM_LEFT, L, minus_grad_G);
    matrix_triangular_solve(FROM_LEFT, transposed(L), minus_grad_G);
    matrix_copy(minus_grad_G, minus_grad_B);
    matrix_triangular_solve(FROM_LEFT, transposed(T), minus_grad_B);
    matrix_add(-1, minus_grad_B, grad_B);
    matrix_multiply(1, minus_grad_B, transposed(G), 1, grad_T);
    return -vector_dot(minus_grad_G.at, G.at, K * H) / 2;
}

/* (m - K)/2 log|A1'A1|, the volume of all A1 of one shape. Without it the mode shrinks each column
 * with the force of m rows, which a few observations of many units cannot resist. */
static bool add_volume_term(matrix U, matrix T, scratch room, double *sum, matrix grad_U,
                            matrix grad_T) {
    const size_t K = U.rows;
    const double power = (double)(U.columns - K);
    const matrix L = scratch_small(&room, K, K), inverse = scratch_small(&room, K, K);
    matrix_multiply(1, U, transposed(U), 0, L);
    if (!matrix_cholesky(L))
        return false;
    double half_log_det = matrix_log_trace(L);
    matrix_triangular_invert(L);
    matrix_multiply(1, transposed(L), L, 0, inverse);
    matrix_multiply(power, inverse, U, 1, grad_U);
    for (size_t k = 0; k < K; k++) {
        half_log_det += log(fabs(T.at[k * K + k]));
        grad_T.at[k * K + k] += power / T.at[k * K + k];
    }
    *sum += power * half_log_det;
    return true;
}

bool priors_add_relevance(relevance prior, const network *net, matrix T, scratch room,
                          double *log_prior, network *grad, matrix grad_T) {
    const matrix U = network_basis(net);
    double sum = observed_term(prior, U, T, room, network_basis(grad), grad_T);
    sum += hidden_term(prior, net, T, room, network_coupling(grad), grad_T);
    const bool done = add_volume_term(U, T, room, &sum, network_basis(grad), grad_T);
    *log_prior += sum;
    return done;
}

/* -w sum_i g / sy_i, where g is the geometric mean. As one sy falls, this outgrows any gain in the
 * likelihood, which is only logarithmic. */
void priors_add_heywood_penalty(const network *net, double *log_prior, network *grad) {
    const double m = (double)net->units, weight = IMAGINED_ROWS / 2;
    double mean_log = 0, mean_ratio = 0;
    for (size_t i = 0; i < net->units; i++)
        mean_log += log(net->noise[i]) / m;
    const double typical = exp(mean_log);
    for (size_t i = 0; i < net->units; i++)
        mean_ratio += typical / net->noise[i] / m;
    for (size_t i = 0; i < net->units; i++)
        grad->noise[i] += weight * (typical / net->noise[i] - mean_ratio) / net->noise[i];
    *log_prior -= weight * m * (mean_ratio - 1);
}

void priors_add_rival_noises(const network *net, size_t imagined_rows, double *log_prior,
                             network *grad) {
    const double weight = (double)imagined_rows / 2;
    double mean_precision = 0, sum = 0;
    for (size_t i = 0; i < net->units; i++)
        mean_precision += 1 / net->noise[i] / (double)net->units;
    for (size_t i = 0; i < net->units; i++) {
        const double ratio = 1 / (mean_precision * net->noise[i]);
        sum += weight * log(ratio);
        grad->noise[i] += weight * (ratio - 1) / net->noise[i];
    }
    *log_prior += sum;
}

double priors_odds_precision(const double *odds, size_t units) {
    const double mean = vector_sum(odds, units) / (double)units;
    double squares = IMAGINED_UNITS * square(USUAL_ODDS_SPREAD);
    for (size_t i = 0; i < units; i++)
        squares += square(odds[i] - mean);
    return ((double)units - 1 + IMAGINED_UNITS) / squares;
}

double priors_of_input_noises(const repeat_noise *repeated, const network *net, const double *odds,
                              double *gradient) {
    const double m = (double)net->units, mean = vector_sum(odds, net->units) / m;
    const double grad_mean = (USUAL_ODDS - mean) / square(MEAN_ODDS_SPREAD);
    const double precision = priors_odds_precision(odds, net->units);
    const double count = m - 1 + IMAGINED_UNITS;
    double sum = grad_mean * (mean - USUAL_ODDS) / 2 +
                 count / 2 * log(precision * IMAGINED_UNITS * square(USUAL_ODDS_SPREAD) / count);
    for (size_t i = 0; i < net->units; i++) {
        const double share = net->noise_share[i];
        const repeat_term measured = stimuli_likelihood(repeated, i, share);
        sum += measured.value;
        if (gradient)
            gradient[i] += grad_mean / m + precision * (mean - odds[i]) +
                           measured.gradient * share * (1 - share);
    }
    return sum;
}
