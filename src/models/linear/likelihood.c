#include "models/linear/likelihood.h"

#include <string.h>

#include "base/numbers.h"

#define HIDDEN_MEAN_RANGE \
    1e4 /* the prior's standard deviation, over the inputs' root mean square */
#define RELATIVE_RIDGE 1e-14

enum { SUM_DIAGONAL, SUM_FAILURES, SUM_SCALARS };

/* Points the sums into self->sums, if that exists, and returns their length. */
static size_t lay_out_sums(likelihood *self, const network *net) {
    const size_t m = net->units, K = net->factors, H = net->hidden;
    const struct {
        double **place;
        size_t length;
    } parts[] = {{&self->slope.basis, K * m},
                 {&self->slope.gain, K * K},
                 {&self->slope.coupling, K * H},
                 {&self->slope.hidden_mean, H},
                 {&self->unit_squares, m},
                 {&self->score_power, K * K},
                 {&self->input_power, K},
                 {&self->hidden_power, H},
                 {&self->slope.offset, net->per_unit ? m : 0}};
    size_t length = SUM_SCALARS;
    for (size_t i = 0; i < COUNT_OF(parts); length += parts[i++].length)
        *parts[i].place = self->sums ? self->sums + length : NULL;
    self->slope.factors = K;
    self->slope.hidden = H;
    return length;
}

likelihood likelihood_create(const recordings *data, const network *largest, pool *memory) {
    const size_t K = largest->factors, H = largest->hidden;
    likelihood self = {.data = data,
                       .work = inference_create(largest, memory),
                       .slope = {.units = largest->units,
                                 .per_unit = largest->per_unit,
                                 .noise = pool_doubles(memory, network_noises(largest), 1)},
                       .mean_row = pool_doubles(memory, 2, largest->units),
                       .small = {pool_doubles(memory, K, H), pool_doubles(memory, H, H)}};
    self.sums = pool_doubles(memory, lay_out_sums(&self, largest), 1);
    return self;
}

/* Turns each e into w = e / sy, and sums what needs only w. */
static void weigh_residuals(likelihood *self, const network *net, matrix inputs, double weight) {
    const size_t m = net->units;
    const double precision = 1 / net->noise[0];
    for (size_t row = 0; row < inputs.rows; row++) {
        double *e = self->work.residual + row * m;
        for (size_t i = 0; i < m; i++) {
            self->unit_squares[i] += square(e[i]);
            e[i] = net->per_unit ? e[i] / net->noise[i] : e[i] * precision;
        }
        for (size_t i = 0; i < m && net->per_unit && weight != 0; i++)
            self->slope.offset[i] += weight * e[i];
        self->sums[SUM_DIAGONAL] += vector_dot(e, inputs.at + row * inputs.stride, m);
    }
}

/* z minimises the distance, so it is differentiated as if it were known. With v = U w:
 *     dU = t w' + M v x'       dM = v p'       dB = v (mu0 + z)'       d mu0 = B'v       */
static void add_rows(likelihood *self, const network *net, matrix inputs, matrix outputs,
                     double weight) {
    const size_t rows = inputs.rows, K = net->factors, H = net->hidden;
    inference *work = &self->work;
    const matrix p = mat(work->projected, rows, K), t = mat(work->scores, rows, K);
    const matrix z = mat(work->surprise, rows, H), w = mat(work->residual, rows, net->units);
    const matrix v = mat(work->spare, rows, K);
    inference_explain(work, net, inputs, outputs, weight);
    weigh_residuals(self, net, inputs, weight);
    for (size_t row = 0; row < rows; row++) {
        for (size_t k = 0; k < K && weight == 0; k++)
            self->input_power[k] += square(p.at[row * K + k]);
        for (size_t h = 0; h < H; h++) {
            self->hidden_power[h] += square(z.at[row * H + h]);
            self->slope.hidden_mean[h] += weight * z.at[row * H + h] / net->input_var;
            z.at[row * H + h] += weight * net->hidden_mean[h];
        }
    }
    matrix_multiply(1, w, transposed(network_basis(net)), 0, v);
    matrix_multiply(1, transposed(t), t, 1, mat(self->score_power, K, K));
    matrix_multiply(1, transposed(v), p, 1, network_gain(&self->slope));
    matrix_multiply(1, transposed(v), z, 1, network_coupling(&self->slope));
    matrix_multiply(1, transposed(t), w, 1, network_basis(&self->slope));
    matrix_multiply(1, v, network_gain(net), 0, t);
    matrix_multiply(1, transposed(t), inputs, 1, network_basis(&self->slope));
}

/* The means count as one more row, sqrt(n) times over. */
static void add_local_rows(likelihood *self, const network *net) {
    const recordings *data = self->data;
    const size_t m = net->units;
    for (size_t first = 0; first < data->inputs.rows; first += self->work.block) {
        const size_t rows = min_size(self->work.block, data->inputs.rows - first);
        add_rows(self, net, matrix_rows(data->inputs, first, rows),
                 matrix_rows(data->outputs, first, rows), 0);
    }
    if (!comm_is_root(data->ranks))
        return;
    const matrix x = mat(self->mean_row, 1, m), y = mat(self->mean_row + m, 1, m);
    matrix_copy_scaled(sqrt(data->rows), mat(data->input_mean, 1, m), x);
    matrix_copy_scaled(sqrt(data->rows), mat(data->output_mean, 1, m), y);
    add_rows(self, net, x, y, sqrt(data->rows));
}

/* The slopes of -n/2 log|P| in U and B. Returns tr P^-1. */
static double add_log_det_slopes(likelihood *self, const network *net) {
    const size_t K = net->factors, H = net->hidden;
    if (H == 0)
        return 0;
    const matrix root = mat(self->small[1], H, H), BP = mat(self->small[0], K, H);
    const matrix N = mat(self->work.overlap, K, K), B = network_coupling(net);
    matrix_copy(mat(self->work.precision, H, H), root);
    matrix_triangular_invert(root);
    matrix_copy(B, BP);
    matrix_triangular_multiply(FROM_RIGHT, transposed(root), BP);
    matrix_triangular_multiply(FROM_RIGHT, root, BP);
    matrix_multiply(-self->data->rows, N, BP, 1, network_coupling(&self->slope));
    matrix_multiply(1, BP, transposed(B), 0, N); /* N has served */
    matrix_multiply(-self->data->rows, N, network_basis(net), 1, network_basis(&self->slope));
    return vector_dot(root.at, root.at, H * H);
}

double likelihood_of_outputs(likelihood *self, const network *net) {
    const size_t m = net->units, length = lay_out_sums(self, net);
    const double n = self->data->rows, H = (double)net->hidden, sl = net->input_var;
    memset(self->sums, 0, length * sizeof *self->sums);
    if (inference_prepare(&self->work, net))
        add_local_rows(self, net);
    else
        self->sums[SUM_FAILURES] = 1;
    comm_sum(self->data->ranks, self->sums, length);
    if (self->sums[SUM_FAILURES] > 0)
        return NAN;

    const double trace = add_log_det_slopes(self, net);
    const double hidden_distance = vector_sum(self->hidden_power, net->hidden) / sl;
    const double determined = H - net->noise[0] / sl * trace; /* hidden inputs that a row fixes */
    double distance = hidden_distance;
    self->noise_cells = n * (net->per_unit ? 1 : (double)m - determined);
    for (size_t i = 0; i < network_noises(net); i++) {
        const double squares =
            net->per_unit ? self->unit_squares[i] : vector_sum(self->unit_squares, m);
        distance += squares / net->noise[i];
        self->slope.noise[i] = (squares / net->noise[i] - self->noise_cells) / (2 * net->noise[i]);
    }
    self->slope.diagonal = self->sums[SUM_DIAGONAL];
    self->slope.input_var = (hidden_distance - n * determined) / (2 * sl);
    double value = -(n * ((double)m * LOG_TWO_PI + self->work.log_det) + distance) / 2;
    comm_broadcast(self->data->ranks, &value, sizeof value);
    return value;
}

double likelihood_of_inputs(const recordings *data, const double *mean, double var,
                            double *mean_slope, double *var_slope) {
    const double cells = data->rows * (double)data->units;
    double squares = vector_sum(data->input_squares, data->units);
    for (size_t i = 0; i < data->units; i++) {
        squares += data->rows * square(data->input_mean[i] - mean[i]);
        if (mean_slope)
            mean_slope[i] = data->rows * (data->input_mean[i] - mean[i]) / var;
    }
    if (var_slope)
        *var_slope += (squares / var - cells) / (2 * var);
    return -(cells * (LOG_TWO_PI + log(var)) + squares / var) / 2;
}

/* With d = mean y - F1 mean x, and the prior mu0 ~ N(0, tau^2 I), the mean of the hidden inputs is
 * (F0'F0 + sy / (sl + n tau^2) I)^-1 F0' d, of which mu0 is the share n tau^2 / (sl + n tau^2). */
double likelihood_fit_means(likelihood *self, network *net) {
    const recordings *data = self->data;
    const size_t m = net->units, K = net->factors, H = net->hidden;
    if (H == 0 && !net->per_unit)
        return 0;
    const matrix U = network_basis(net), B = network_coupling(net);
    const matrix d = mat(net->per_unit ? net->offset : self->mean_row, 1, m);
    const matrix p = mat(self->work.projected, 1, K), t = mat(self->work.scores, 1, K);
    for (size_t i = 0; i < m; i++)
        d.at[i] = data->output_mean[i] - net->diagonal * data->input_mean[i];
    matrix_multiply(1, mat(data->input_mean, 1, m), transposed(U), 0, p);
    matrix_multiply(1, p, network_gain(net), 0, t);
    matrix_multiply(-1, t, U, 1, d);
    if (net->per_unit)
        return 0;

    const double level = vector_dot(data->input_mean, data->input_mean, m) / (double)m;
    const double prior_var = square(HIDDEN_MEAN_RANGE) * (net->input_var + level);
    const double total_var = net->input_var + data->rows * prior_var;
    const matrix N = mat(self->work.overlap, K, K), NB = mat(self->small[0], K, H);
    const matrix P = mat(self->small[1], H, H), mu0 = mat(net->hidden_mean, 1, H);
    matrix_multiply(1, U, transposed(U), 0, N);
    matrix_multiply(1, N, B, 0, NB);
    matrix_multiply(1, transposed(B), NB, 0, P);
    for (size_t h = 0; h < H; h++)
        P.at[h * H + h] += RELATIVE_RIDGE * P.at[h * H + h] + net->noise[0] / total_var;
    if (!matrix_cholesky(P))
        return NAN;
    matrix_multiply(1, d, transposed(U), 0, p);
    matrix_multiply(data->rows * prior_var / total_var, p, B, 0, mu0);
    matrix_triangular_solve(FROM_RIGHT, transposed(P), mu0);
    matrix_triangular_solve(FROM_RIGHT, P, mu0);
    return -vector_dot(mu0.at, mu0.at, H) / (2 * prior_var);
}
