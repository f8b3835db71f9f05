/* A tuned likelihood is a file like poisson.h, a glm_family and a row of this table. */
#pragma once

#include "kernels/loops/glm/bernoulli.h"
#include "kernels/loops/glm/gaussian.h"
#include "kernels/loops/glm/negative_binomial.h"
#include "kernels/loops/glm/other.h"
#include "kernels/loops/glm/poisson.h"

static const struct {
    void (*score)(strip *entries);
    moments (*moments)(const glm_likelihood *likelihood, vector eta, vector parameter);
} FAMILIES[] = {
    [GLM_OTHER] = {other_strip, other_moments},
    [GLM_POISSON] = {poisson_strip, poisson_moments},
    [GLM_NEGATIVE_BINOMIAL] = {negative_binomial_strip, negative_binomial_moments},
    [GLM_BERNOULLI] = {bernoulli_strip, bernoulli_moments},
    [GLM_GAUSSIAN] = {gaussian_strip, gaussian_moments},
};
