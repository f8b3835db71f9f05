/* The GLM loops on counts, in the best kernel set. Prints one line a case:
 *
 *   rate       family, form, D, F, P, then for single and double precision the share of this core's
 *              sgemm or dgemm rate, at 3 F multiply-adds for each entry and point
 *   rounding   family, mean count, then single precision's root-mean-square error in a row's value
 *              for each sqrt(D), and its relative errors in the gradients of the features and
 * weights
 */
#include <cblas.h>
#include <stdio.h>
#include <time.h>

#include "base/numbers.h"
#include "base/pool.h"
#include "base/random.h"
#include "kernels/glm.h"
#include "kernels/kernels.h"
#include "linalg/threads.h"

enum { ROWS = GLM_BLOCK_ROWS, GEMM_SIDE = 768 };

static const char *const NAMES[] = {[GLM_POISSON] = "poisson",
                                    [GLM_NEGATIVE_BINOMIAL] = "negative-binomial",
                                    [GLM_BERNOULLI] = "bernoulli",
                                    [GLM_GAUSSIAN] = "gaussian"};

typedef struct {
    glm_family family;
    bool is_sparse;
    size_t D, F, P;
} shape;

typedef struct {
    glm_pass pass;
    glm_block block;
    double *weights, *parameters, *grad_weights;
} problem;

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double normal(size_t row, size_t column) {
    return random_normal(1, STREAM_START, row, column);
}

/* Seconds a multiply-add of C = A A, in arrays of that precision. */
static double gemm_seconds(glm_precision precision, const void *A, void *C) {
    enum { N = GEMM_SIDE };
    const double began = thread_seconds();
    if (precision == GLM_SINGLE)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, A, N, A, N, 0, C, N);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, A, N, A, N, 0, C, N);
    return (thread_seconds() - began) / N / N / N;
}

/* Entries with roughly the model's mean and variance, as near the end of a fit. */
static void draw_entries(problem *it, shape of, pool *memory) {
    double *y = pool_doubles(memory, ROWS, of.D);
    size_t *starts = pool_take(memory, ROWS + 1, sizeof(size_t)), count = 0;
    uint32_t *columns = pool_take(memory, ROWS * of.D, sizeof(uint32_t));
    for (size_t n = 0; n < ROWS; starts[++n] = count)
        for (size_t d = 0; d < of.D; d++) {
            double eta = 0;
            for (size_t f = 0; f < of.F; f++)
                eta += it->weights[d * of.F + f] * it->block.features[(f * ROWS + n) * of.P];
            const double extra = of.family == GLM_POISSON ? 0 : 1 / sqrt(it->parameters[d]);
            const double mean = exp(eta + extra * normal(n, 2 * d));
            y[count] = fmax(0, round(mean + sqrt(mean) * normal(n, 2 * d + 1)));
            y[count] = of.family == GLM_BERNOULLI ? fmin(y[count], 1) : y[count];
            columns[count] = (uint32_t)d;
            count += !of.is_sparse || y[count] > 0;
        }
    it->block.y = y;
    it->block.y_stride = of.D;
    it->block.starts = of.is_sparse ? starts : NULL;
    it->block.columns = columns;
}

/* eta has a spread of 1 about log(mean). A row's points move it by a standard error at most. */
static problem make_problem(shape of, double mean, pool *memory) {
    const size_t D = of.D, F = of.F, P = of.P, stride = ROWS * P;
    double *features = pool_doubles(memory, F, stride);
    problem it = {.pass = {.likelihood = {.family = of.family},
                           .columns = D,
                           .features = F,
                           .points = P,
                           .packed = pool_doubles(memory, glm_packed_length(D, F), 1),
                           .scratch = pool_doubles(memory, glm_scratch_length(F, P), 1)},
                  .block = {.rows = ROWS,
                            .stride = stride,
                            .features = features,
                            .values = pool_doubles(memory, ROWS, 1),
                            .grad_features = pool_doubles(memory, F, stride)},
                  .weights = pool_doubles(memory, D, F),
                  .parameters = pool_doubles(memory, D, 1),
                  .grad_weights = pool_doubles(memory, D, F)};
    for (size_t f = 0; f < F; f++) {
        const bool is_intercept = f == F - 1;
        for (size_t i = 0; i < stride; i++)
            features[f * stride + i] =
                is_intercept
                    ? 1
                    : normal(ROWS + f, i / P) + 0.1 * normal(ROWS + F + f, i) / sqrt(1 + mean);
        for (size_t d = 0; d < D; d++)
            it.weights[d * F + f] =
                is_intercept ? log(mean) : normal(ROWS + 2 * F + f, d) / sqrt((double)F);
    }
    for (size_t d = 0; d < D; d++)
        it.parameters[d] = 10;
    draw_entries(&it, of, memory);
    return it;
}

/* Returns the seconds of the run alone, as a pass has many blocks. */
static double evaluate(const problem *it, glm_precision precision) {
    const glm_loops *loops = kernels_best()->glm->loops[precision];
    loops->pack(&it->pass, it->weights, it->parameters);
    const double began = thread_seconds();
    loops->run(&it->pass, &it->block);
    const double seconds = thread_seconds() - began;
    loops->take(&it->pass, it->grad_weights, NULL);
    return seconds;
}

/* The two are timed in turn, so that a busy machine slows both. */
static void print_rate(shape of) {
    const size_t length = (size_t)GEMM_SIDE * GEMM_SIDE;
    pool memory = {0};
    const problem it = make_problem(of, of.is_sparse ? 0.05 : 3, &memory);
    float *floats = pool_take(&memory, length, sizeof(float));
    double *doubles = pool_doubles(&memory, length, 1), *C = pool_doubles(&memory, length, 1);
    for (size_t i = 0; i < length; i++)
        doubles[i] = floats[i] = (float)(i % 7) / 3;
    const void *A[] = {[GLM_SINGLE] = floats, [GLM_DOUBLE] = doubles};
    printf("rate %s %s %zu %zu %zu", NAMES[of.family], of.is_sparse ? "sparse" : "dense", of.D,
           of.F, of.P);
    for (glm_precision precision = 0; precision < GLM_PRECISIONS; precision++) {
        double gemm = INFINITY, loop = INFINITY;
        for (int repeat = 0; repeat < 8; repeat++) {
            gemm = fmin(gemm, gemm_seconds(precision, A[precision], C));
            for (const double began = thread_seconds(); thread_seconds() - began < 0.01;)
                loop = fmin(loop, evaluate(&it, precision));
        }
        printf(" %.3f", (double)(3 * of.F * of.D * of.P * ROWS) * gemm / loop);
    }
    printf("\n");
    pool_free(&memory);
}

static double distance(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += square(a[i] - b[i]);
    return sqrt(sum);
}

static double relative_error(const double *got, const double *wanted, size_t count) {
    return distance(got, wanted, count) / cblas_dnrm2((int)count, wanted, 1);
}

static void print_rounding(glm_family family, double mean) {
    const shape of = {family, false, 200, 51, 3};
    pool memory = {0};
    const problem single = make_problem(of, mean, &memory), exact = make_problem(of, mean, &memory);
    evaluate(&single, GLM_SINGLE);
    evaluate(&exact, GLM_DOUBLE);
    printf("rounding %s %g %.1e %.1e %.1e\n", NAMES[family], mean,
           distance(single.block.values, exact.block.values, ROWS) / sqrt((double)(ROWS * of.D)),
           relative_error(single.block.grad_features, exact.block.grad_features,
                          (of.F - 1) * ROWS * of.P),
           relative_error(single.grad_weights, exact.grad_weights, of.D * of.F));
    pool_free(&memory);
}

int main(void) {
    static const shape shapes[] = {{GLM_POISSON, true, 1000, 51, 11},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 51, 11},
                                   {GLM_BERNOULLI, true, 1000, 51, 11},
                                   {GLM_GAUSSIAN, false, 1000, 51, 11},
                                   {GLM_POISSON, true, 1000, 51, 1},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 51, 1},
                                   {GLM_NEGATIVE_BINOMIAL, false, 1000, 51, 1},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 51, 3},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 51, 41},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 13, 11},
                                   {GLM_NEGATIVE_BINOMIAL, true, 1000, 250, 11},
                                   {GLM_NEGATIVE_BINOMIAL, false, 19, 51, 11},
                                   {GLM_NEGATIVE_BINOMIAL, false, 61, 51, 11},
                                   {GLM_NEGATIVE_BINOMIAL, false, 200, 51, 11},
                                   {GLM_NEGATIVE_BINOMIAL, true, 2000, 51, 11}};
    linalg_limit_threads();
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        print_rate(shapes[i]);
    for (glm_family family = GLM_POISSON; family <= GLM_NEGATIVE_BINOMIAL; family++)
        for (int power = 0; power <= 6; power++)
            print_rounding(family, pow(10, power));
    return 0;
}
