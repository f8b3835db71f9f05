#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static file_path concatenate(const char *a, const char *b, const char *c) {
    file_path joined;
    if ((size_t)snprintf(joined.text, sizeof joined.text, "%s%s%s", a, b, c) >= sizeof joined.text)
        joined.text[0] = '\0';
    return joined;
}

file_path path_copy(const char *path) {
    return concatenate(path, "", "");
}

static file_path parent_of(const char *path) {
    file_path copy = path_copy(path);
    return path_copy(dirname(copy.text));
}

file_path path_join(const char *folder, const char *name) {
    const size_t length = strlen(folder);
    return concatenate(folder, length > 0 && folder[length - 1] == '/' ? "" : "/", name);
}

file_path path_absolute(const char *path) {
    file_path here;
    if (*path == '\0' || *path == '/' || !getcwd(here.text, sizeof here.text))
        return path_copy(path);
    return path_join(here.text, path);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool folder_holds(const char *folder, const char *name) {
    return path_exists(path_join(folder, name).text);
}

bool path_is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static bool stat_source(const char *source, struct stat *about) {
    file_path file = path_copy(source);
    while (stat(file.text, about) != 0) {
        char *colon = strrchr(file.text, ':');
        if (!colon)
            return false;
        *colon = '\0';
    }
    return true;
}

bool source_exists(const char *source) {
    struct stat about;
    return stat_source(source, &about);
}

bool source_is_file(const char *source, const char *path) {
    struct stat a, b;
    return stat_source(source, &a) && stat(path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

status folder_make(const char *folder, failure *error) {
    file_path inside = path_join(folder, ".");
    for (char *slash = strchr(inside.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!path_exists(inside.text) && mkdir(inside.text, 0777) != 0 && errno != EEXIST)
            return REFUSE(error, "cannot make the folder %s: %s", folder, strerror(errno));
        *slash = '/';
    }
    if (access(inside.text, W_OK | X_OK) != 0)
        return REFUSE(error, "cannot write in the folder %s: %s", folder, strerror(errno));
    return STATUS_OK;
}

status folder_lock(const char *folder, lock_mode mode, const logger *log, int *lock,
                   failure *error) {
    enum { TRIES = 60, PAUSE_MICROSECONDS = 50000 }; /* the ranks of a killed job take a moment */
    *lock = open(path_join(folder, ".lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*lock < 0)
        return REFUSE(error, "cannot write in the folder %s: %s", folder, strerror(errno));
    for (int tries = 0; tries < TRIES; tries++) {
        if (flock(*lock, (mode == LOCK_ALONE ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0)
            return STATUS_OK;
        if (errno != EWOULDBLOCK && errno != EINTR) {
            log_warning(log, "%s cannot be locked (%s): start no second job in it", folder,
                        strerror(errno));
            return STATUS_OK;
        }
        usleep(PAUSE_MICROSECONDS);
    }
    close(*lock);
    *lock = -1;
    failure_describe(error, "%s is in use by another run", folder);
    failure_hint(error, "wait for that run to end, or choose another --out");
    return STATUS_BAD_INPUT;
}

void folder_unlock(int lock) {
    if (lock >= 0)
        close(lock);
}

status file_check_target(const char *path, failure *error) {
    struct stat about;
    if (*path == '\0')
        return REFUSE(error, "--out is needed: it names the file to write");
    if (path[strlen(path) - 1] == '/' || (stat(path, &about) == 0 && !S_ISREG(about.st_mode)))
        return REFUSE(error, "cannot write %s: it is not an ordinary file", path);
    if (folder_make(parent_of(path).text, error) != STATUS_OK)
        return REFUSE(error, "cannot write %s: %s", path, error->message);
    const int draft = open(file_draft(path).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (draft < 0)
        return REFUSE(error, "cannot write %s: %s", path, strerror(errno));
    close(draft);
    unlink(file_draft(path).text);
    return STATUS_OK;
}

file_path file_draft(const char *path) {
    return concatenate(path, ".partial", "");
}

static bool sync_path(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool synced = fsync(file) == 0 || errno == EINVAL; /* not every folder can be synced */
    return close(file) == 0 && synced;
}

status file_commit(const char *path, const char *keep_as, failure *error) {
    const file_path draft = file_draft(path);
    if (sync_path(draft.text) && (!keep_as || rename(path, keep_as) == 0 || errno == ENOENT) &&
        rename(draft.text, path) == 0 && sync_path(parent_of(path).text))
        return STATUS_OK;
    failure_describe(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft.text);
    return STATUS_FAILED;
}

status path_move(const char *from, const char *to, failure *error) {
    if (rename(from, to) == 0 && sync_path(parent_of(to).text))
        return STATUS_OK;
    return FAIL(error, "cannot move %s to %s: %s", from, to, strerror(errno));
}
