#include "io/writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

status writer_open(file_writer *out, const char *path, failure *error) {
    *out = (file_writer){.path = path_copy(path)};
    TRY(file_check_target(path, error));
    out->stream = fopen(file_draft(path).text, "we");
    return out->stream ? STATUS_OK : REFUSE(error, "cannot write %s: %s", path, strerror(errno));
}

status writer_flush(file_writer *out, failure *error) {
    if (fflush(out->stream) == 0 && !ferror(out->stream))
        return STATUS_OK;
    return FAIL(error, "cannot write %s: %s", out->path.text, strerror(errno));
}

status writer_commit(file_writer *out, failure *error) {
    const bool sound = !ferror(out->stream), closed = fclose(out->stream) == 0;
    out->stream = NULL;
    if (sound && closed)
        return file_commit(out->path.text, NULL, error);
    failure_describe(error, "cannot write %s: %s", out->path.text, strerror(errno));
    unlink(file_draft(out->path.text).text);
    return STATUS_FAILED;
}

void writer_discard(file_writer *out) {
    fclose(out->stream);
    out->stream = NULL;
    unlink(file_draft(out->path.text).text);
}
