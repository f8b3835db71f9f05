/* The commands that show results: report and export. The root does the work. */
#include "cli/commands.h"

#include "report/export.h"
#include "report/report.h"

status command_report(invocation *call, failure *error) {
    const settings *values = &call->values;
    status result = STATUS_OK;
    if (comm_is_root(call->ranks))
        result = report_write(call->operand, values->out, values->label, call->log, error);
    return comm_agree(call->ranks, result, error);
}

status command_export(invocation *call, failure *error) {
    status result = STATUS_OK;
    if (comm_is_root(call->ranks))
        result = export_write(call->operand, call->values.out, call->log, error);
    return comm_agree(call->ranks, result, error);
}
