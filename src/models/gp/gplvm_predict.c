#include "models/gp/gplvm.h"
#include "models/gp/posterior.h"
status gplvm_predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return posterior_predict(job, stored, out, error);
}
status gplvm_decode(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return posterior_predict(job, stored, out, error);
}
