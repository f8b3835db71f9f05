/* How far each column of counts is from a constant rate: the usual way to choose genes without
 * transforming them (Townes, Hicks, Aryee and Irizarry 2019). */
#pragma once

#include "io/table.h"

/* The Poisson deviance [columns] of the means r_n m_d, where r_n is `totals` [rows.count], or 1 if
 * that is null. `mean` is from exact_moments. It has the same bits on any rank count, and only the
 * entries that are not 0 take time. Collective. */
status deviance_of_columns(const comm *ranks, const table *rows, const double *mean,
                           const double *totals, double *deviance, failure *error);
