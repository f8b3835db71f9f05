/* A row's chi-square at an anchor with the means f and the guided coordinates x is a constant and a
 * product of the row's weights with the anchor's terms: [sum usual f^2 | f | x | x^2 | f^2]. The
 * last part is needed only where a row's precisions are not the usual ones. */
#include "models/gp/posterior/map_search.h"

#include <string.h>

#define SETTLED_GAIN 0.1 /* in chi-square: such a step is taken, and is the last */
#define SHORTENING 0.3   /* of a step that did not help */

/* In the prior's standard deviations. An anchor may lie any number of a narrow prior's from the
 * row's given value. */
#define FURTHEST_START 4.0
#define LONGEST_STEP 1.0

/* An anchor is on another fold if the tangent puts it this many times as far as it is. */
#define FOLD_RATIO 4.0

static size_t usual_width(const map_search *self) {
    return 1 + self->columns + 2 * self->plan.guided;
}

map_search map_search_create(const map_search_plan *plan, pool *memory) {
    const size_t Q = plan->dims, lanes = MAP_SEARCH_LANES;
    size_t C = 0, M = 0;
    for (size_t v = 0; v < plan->view_count; v++) {
        C += plan->views[v].weights.rows;
        M = max_size(M, plan->views[v].weights.columns);
    }
    const size_t width = 1 + 2 * plan->guided + (plan->rows_are_alike ? C : 2 * C);
    return (map_search){
        .plan = *plan,
        .columns = C,
        .usual = pool_doubles(memory, C, 1),
        .y = pool_doubles(memory, lanes, C),
        .precision = pool_doubles(memory, lanes, C),
        .prior = pool_take(memory, lanes * Q, sizeof(row_prior)),
        .nearest = pool_doubles(memory, ANCHOR_GROUPS, lanes),
        .distance = pool_doubles(memory, ANCHOR_GROUPS, lanes),
        .latent = pool_doubles(memory, lanes, Q),
        .factor = pool_doubles(memory, lanes, Q * Q),
        .misfit = pool_doubles(memory, lanes, 1),
        .is_settled = pool_take(memory, lanes, sizeof(bool)),
        .terms = mat(pool_doubles(memory, plan->anchors.rows, width), plan->anchors.rows, width),
        .step = pool_doubles(memory, lanes, Q),
        .points = pool_doubles(memory, lanes, Q),
        .weights = pool_doubles(memory, width, lanes),
        .whitened = pool_doubles(memory, Q, C),
        .tangents = pool_doubles(memory, M * (1 + Q), lanes),
        .plane = pool_doubles(memory, C * (1 + Q), lanes),
        .grams = pool_doubles(memory, pair_count(1 + Q), lanes)};
}

double map_search_bytes(size_t anchors, size_t dims, size_t points, size_t columns,
                        bool rows_are_alike) {
    const double width = (double)(rows_are_alike ? columns : 2 * columns);
    return 8 * ((double)anchors * width +
                MAP_SEARCH_LANES * (width + (double)((3 + dims) * (columns + points + 2 * dims))));
}

anchor_set map_search_anchors(const map_search *self) {
    return (anchor_set){self->plan.anchors, mat_strided(self->terms.at + 1, self->terms.rows,
                                                        self->columns, self->terms.stride)};
}

static void decode_anchors(const map_search *self) {
    const anchor_set all = map_search_anchors(self);
    for (size_t first = 0; first < all.points.rows; first += MAP_SEARCH_LANES) {
        const size_t count = min_size(MAP_SEARCH_LANES, all.points.rows - first);
        double *means = matrix_rows(all.decoded, first, count).at;
        for (const map_search_view *one = self->plan.views;
             one < self->plan.views + self->plan.view_count; one++) {
            const matrix psi = one->features->kind->expect(
                one->features,
                rows_at(matrix_rows(all.points, first, count).at, all.points.columns), count);
            matrix_multiply(1, transposed(matrix_rows(psi, 0, one->weights.columns)),
                            transposed(one->weights), 0,
                            mat_strided(means, count, one->weights.rows, all.decoded.stride));
            means += one->weights.rows;
        }
    }
}

void map_search_prepare(map_search *self) {
    const size_t C = self->columns, G = self->plan.guided;
    decode_anchors(self);
    for (size_t a = 0; a < self->terms.rows; a++) {
        double *terms = matrix_rows(self->terms, a, 1).at;
        terms[0] = 0;
        for (size_t c = 0; c < C; c++) {
            terms[0] += self->usual[c] * square(terms[1 + c]);
            if (!self->plan.rows_are_alike)
                terms[usual_width(self) + c] = square(terms[1 + c]);
        }
        for (size_t q = 0; q < G; q++) {
            terms[1 + C + q] = matrix_rows(self->plan.anchors, a, 1).at[q];
            terms[1 + C + G + q] = square(terms[1 + C + q]);
        }
    }
}

/* Sets a row's weights, and gives its constant. Raises `*width` if it needs all the terms. */
static double weigh_terms(const map_search *self, size_t lane, size_t *width) {
    const size_t C = self->columns, G = self->plan.guided, lanes = MAP_SEARCH_LANES;
    const double *y = self->y + lane * C, *precision = self->precision + lane * C;
    double *weights = self->weights + lane, constant = 0;
    weights[0] = 1;
    for (size_t c = 0; c < C; c++) {
        weights[(1 + c) * lanes] = -2 * precision[c] * y[c];
        constant += precision[c] * square(y[c]);
        if (self->plan.rows_are_alike)
            continue;
        weights[(usual_width(self) + c) * lanes] = precision[c] - self->usual[c];
        *width = precision[c] != self->usual[c] ? self->terms.columns : *width;
    }
    for (size_t q = 0; q < G; q++) {
        const row_prior own = self->prior[lane * self->plan.dims + q];
        weights[(1 + C + q) * lanes] = -2 * own.centre / square(own.sd);
        weights[(1 + C + G + q) * lanes] = 1 / square(own.sd);
        constant += square(own.centre / own.sd);
    }
    return constant;
}

static size_t group_count(const map_search *self) {
    return min_size(ANCHOR_GROUPS, self->terms.rows);
}

static const double *anchor_of(const map_search *self, size_t group, size_t lane) {
    return matrix_rows(self->plan.anchors, (size_t)self->nearest[group * MAP_SEARCH_LANES + lane],
                       1)
        .at;
}

/* Anchor a is in group a % ANCHOR_GROUPS. The groups' nearest are most of the nearest of all, and
 * cost no sorting. */
void map_search_find_anchors(map_search *self, size_t count) {
    const size_t lanes = MAP_SEARCH_LANES, A = self->terms.rows;
    size_t width = usual_width(self);
    double constant[MAP_SEARCH_LANES];
    for (size_t lane = 0; lane < count; lane++)
        constant[lane] = weigh_terms(self, lane, &width);
    for (size_t g = 0; g < group_count(self); g++)
        self->plan.simd->find_least(matrix_rows(self->terms, g, 1).at,
                                    (A - g + ANCHOR_GROUPS - 1) / ANCHOR_GROUPS,
                                    ANCHOR_GROUPS * self->terms.stride, width, self->weights, lanes,
                                    self->distance + g * lanes, self->nearest + g * lanes);
    for (size_t lane = 0; lane < count; lane++) {
        size_t best = 0;
        for (size_t g = 0, i = lane; g < group_count(self); g++, i += lanes) {
            self->nearest[i] = self->nearest[i] * ANCHOR_GROUPS + (double)g;
            self->distance[i] += constant[lane];
            best = self->distance[i] < self->distance[best * lanes + lane] ? g : best;
        }
        map_search_start_at(self, lane, anchor_of(self, best, lane));
    }
}

double map_search_first_latent(const map_search *self, row_prior prior, size_t q, double point) {
    const double latent = (point - prior.centre) / prior.sd;
    return q < self->plan.guided ? fmax(-FURTHEST_START, fmin(FURTHEST_START, latent)) : latent;
}

void map_search_start_at(map_search *self, size_t lane, const double *point) {
    for (size_t q = 0, i = lane * self->plan.dims; q < self->plan.dims; q++, i++)
        self->latent[i] = map_search_first_latent(self, self->prior[i], q, point[q]);
}

/* Sets `grams`, with a stride that it gives: the weighted products of [mean - y | J] at each row's
 * place + step. */
static size_t find_grams(map_search *self, const size_t *lanes, size_t count) {
    const size_t Q = self->plan.dims, C = self->columns,
                 stride = round_up(count, self->plan.simd->tile);
    for (size_t i = 0; i < count; i++)
        for (size_t q = 0, at = lanes[i] * Q; q < Q; q++, at++)
            self->points[i * Q + q] =
                self->prior[at].centre + self->prior[at].sd * (self->latent[at] + self->step[at]);
    double *plane = self->plane;
    for (const map_search_view *one = self->plan.views;
         one < self->plan.views + self->plan.view_count; one++) {
        const matrix tangents = one->features->kind->tangents(
            one->features, rows_at(self->points, Q), count, self->tangents);
        matrix_multiply(1, one->weights, tangents, 0,
                        mat(plane, one->weights.rows, tangents.columns));
        plane += one->weights.rows * tangents.columns;
    }
    for (size_t c = 0; c < C; c++)
        for (size_t i = 0; i < count; i++) {
            self->plane[c * (1 + Q) * stride + i] -= self->y[lanes[i] * C + c];
            self->weights[c * stride + i] = self->precision[lanes[i] * C + c];
        }
    self->plan.simd->find_grams(self->plane, self->weights, C, 1 + Q, stride, self->grams);
    return stride;
}

/* Sets a row's factor and its step, and gives the step's gain. The factorisation is written out
 * because a call of LAPACK costs several times this much. No pivot is below the prior's 1, but for
 * rounding. */
static double solve_row(const map_search *self, size_t lane, const double *gram, size_t stride) {
    const size_t Q = self->plan.dims;
    const row_prior *prior = self->prior + lane * Q;
    double *L = self->factor + lane * Q * Q, *step = self->step + lane * Q, gain = 0;
    for (size_t q = 0; q < Q; q++) {
        const double *products = gram + pair_count(1 + q) * stride;
        double natural_mean = -products[0] * prior[q].sd - self->latent[lane * Q + q];
        for (size_t r = 0; r <= q; r++) {
            double rest = products[(1 + r) * stride] * prior[q].sd * prior[r].sd;
            for (size_t k = 0; k < r; k++)
                rest -= L[q * Q + k] * L[r * Q + k];
            L[q * Q + r] = r < q ? rest / L[r * Q + r] : sqrt(1 + (rest > 0 ? rest : 0));
            natural_mean -= r < q ? L[q * Q + r] * step[r] : 0;
        }
        step[q] = natural_mean / L[q * Q + q];
        gain += square(step[q]);
    }
    for (size_t q = Q; q-- > 0;) {
        for (size_t r = q + 1; r < Q; r++)
            step[q] -= L[r * Q + q] * step[r];
        step[q] /= L[q * Q + q];
    }
    return gain;
}

static void move(const map_search *self, size_t lane) {
    for (size_t i = lane * self->plan.dims; i < (lane + 1) * self->plan.dims; i++)
        self->latent[i] += self->step[i];
}

/* Takes the figures at a row's place + step. False once it has no more to do. */
static bool advance(const map_search *self, size_t lane, const double *gram, size_t stride,
                    bool may_move) {
    const size_t Q = self->plan.dims;
    const matrix step = mat(self->step + lane * Q, 1, Q);
    double misfit = gram[0], longest = LONGEST_STEP;
    for (size_t q = 0; q < Q; q++)
        misfit += square(self->latent[lane * Q + q] + step.at[q]);
    if (!(misfit < self->misfit[lane])) {
        matrix_scale(SHORTENING, step);
        return isfinite(self->misfit[lane]);
    }
    move(self, lane);
    self->misfit[lane] = misfit;
    const double gain = solve_row(self, lane, gram, stride);
    if (gain < SETTLED_GAIN && may_move) {
        move(self, lane);
        self->misfit[lane] -= gain;
        self->is_settled[lane] = true;
        return false;
    }
    for (size_t q = 0; q < Q; q++)
        longest = fabs(step.at[q]) > longest ? fabs(step.at[q]) : longest;
    matrix_scale(LONGEST_STEP / longest, step);
    return true;
}

void map_search_descend(map_search *self, size_t *lanes, size_t count, int most_steps) {
    const size_t Q = self->plan.dims;
    for (size_t i = 0; i < count; i++) {
        memset(self->step + lanes[i] * Q, 0, Q * sizeof(double));
        matrix_identity(mat(self->factor + lanes[i] * Q * Q, Q, Q));
        self->misfit[lanes[i]] = INFINITY;
        self->is_settled[lanes[i]] = false;
    }
    for (int steps = 0; steps <= most_steps && count > 0; steps++) {
        const size_t stride = find_grams(self, lanes, count);
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            if (advance(self, lanes[i], self->grams + i, stride, steps < most_steps))
                lanes[left++] = lanes[i];
        count = left;
    }
}

/* By the tangent, the chi-square at a point is that at the row's place and |L' apart|^2. The loops
 * run over the groups. */
nearest map_search_other_folds(const map_search *self, size_t lane, size_t wanted) {
    const size_t Q = self->plan.dims, groups = group_count(self);
    const double *L = self->factor + lane * Q * Q, *latent = self->latent + lane * Q,
                 *anchors[ANCHOR_GROUPS];
    const row_prior *prior = self->prior + lane * Q;
    double by_tangent[ANCHOR_GROUPS] = {0}, of_prior[ANCHOR_GROUPS] = {0};
    for (size_t g = 0; g < ANCHOR_GROUPS; g++)
        anchors[g] = anchor_of(self, min_size(g, groups - 1), lane);
    for (size_t q = Q; q-- > 0;) {
        const double centre = prior[q].centre, unit = 1 / prior[q].sd,
                     is_free = q >= self->plan.guided;
        double *apart = self->points + q * ANCHOR_GROUPS, whitened[ANCHOR_GROUPS] = {0};
        for (size_t g = 0; g < ANCHOR_GROUPS; g++) {
            const double there = (anchors[g][q] - centre) * unit;
            apart[g] = there - latent[q];
            of_prior[g] += is_free * square(there);
        }
        for (size_t r = q; r < Q; r++)
            for (size_t g = 0; g < ANCHOR_GROUPS; g++)
                whitened[g] += L[r * Q + q] * self->points[r * ANCHOR_GROUPS + g];
        for (size_t g = 0; g < ANCHOR_GROUPS; g++)
            by_tangent[g] += square(whitened[g]);
    }
    nearest found = {.wanted = wanted};
    for (size_t g = 0, i = lane; g < groups; g++, i += MAP_SEARCH_LANES)
        if (by_tangent[g] >
            FOLD_RATIO * (self->distance[i] + of_prior[g] - self->misfit[lane] + (double)Q))
            nearest_offer(&found, (size_t)self->nearest[i], self->distance[i]);
    return found;
}

double map_search_log_var(const map_search *self, size_t lane, size_t q) {
    const double *row = self->factor + (lane * self->plan.dims + q) * self->plan.dims;
    double precision = 0;
    for (size_t r = 0; r <= q; r++)
        precision += square(row[r]);
    return -log(precision);
}

void map_search_add_variance(const map_search *self, size_t count, size_t lane, size_t first,
                             size_t columns, double *var) {
    const size_t Q = self->plan.dims, stride = round_up(count, self->plan.simd->tile);
    const double *L = self->factor + lane * Q * Q;
    for (size_t q = 0; q < Q; q++) {
        const double *slopes = self->plane + (first * (1 + Q) + 1 + q) * stride + lane,
                     sd = self->prior[lane * Q + q].sd, over_pivot = 1 / L[q * Q + q];
        double *whitened = self->whitened + q * columns;
        for (size_t c = 0; c < columns; c++)
            whitened[c] = sd * slopes[c * (1 + Q) * stride];
        for (size_t r = 0; r < q; r++)
            for (size_t c = 0; c < columns; c++)
                whitened[c] -= L[q * Q + r] * self->whitened[r * columns + c];
        for (size_t c = 0; c < columns; c++) {
            whitened[c] *= over_pivot;
            var[c] += square(whitened[c]);
        }
    }
}
