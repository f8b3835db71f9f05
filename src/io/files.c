#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_FILE ".lock"
#define TURN_FILE ".turn"

static file_path concatenate(const char *a, const char *b, const char *c) {
    file_path joined;
    if ((size_t)snprintf(joined.text, sizeof joined.text, "%s%s%s", a, b, c) >= sizeof joined.text)
        joined.text[0] = '\0';
    return joined;
}

file_path path_copy(const char *path) {
    return concatenate(path, "", "");
}

file_path path_parent(const char *path) {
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

/* A path that cannot be written is the user's to change, unless the disk itself is at fault. */
static status status_of_errno(int cause) {
    const bool of_machine = cause == ENOSPC || cause == EDQUOT || cause == EIO || cause == ESTALE ||
                            cause == ENOMEM || cause == EMFILE || cause == ENFILE;
    return of_machine ? STATUS_FAILED : STATUS_BAD_INPUT;
}

static status cannot(const char *deed, const char *path, failure *error) {
    const int cause = errno;
    failure_describe(error, "cannot %s %s: %s", deed, path, strerror(cause));
    return status_of_errno(cause);
}

status folder_make(const char *folder, failure *error) {
    file_path inside = path_join(folder, ".");
    for (char *slash = strchr(inside.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!path_exists(inside.text) && mkdir(inside.text, 0777) != 0 && errno != EEXIST)
            return cannot("make the folder", folder, error);
        *slash = '/';
    }
    if (access(inside.text, W_OK | X_OK) != 0)
        return cannot("write in the folder", folder, error);
    return STATUS_OK;
}

static status open_hold(const char *folder, const char *name, folder_hold *hold, failure *error) {
    const int file = open(path_join(folder, name).text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return cannot("write in the folder", folder, error);
    *hold = (folder_hold){.held = true, .file = file, .folder = path_copy(folder)};
    return STATUS_OK;
}

status folder_lock(const char *folder, lock_mode mode, const logger *log, folder_hold *hold,
                   failure *error) {
    enum { TRIES = 60, PAUSE_MICROSECONDS = 50000 }; /* the ranks of a killed job take a moment */
    TRY(open_hold(folder, LOCK_FILE, hold, error));
    for (int tries = 0; tries < TRIES; tries++) {
        if (mode == LOCK_NONE ||
            flock(hold->file, (mode == LOCK_ALONE ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0)
            return STATUS_OK;
        if (errno != EWOULDBLOCK && errno != EINTR) {
            log_warning(log, "%s cannot be locked (%s): start no second job in it", folder,
                        strerror(errno));
            return STATUS_OK;
        }
        usleep(PAUSE_MICROSECONDS);
    }
    folder_unlock(hold);
    failure_describe(error, "%s is in use by another run", folder);
    failure_hint(error, "wait for that run to end, or choose another --out");
    return STATUS_BAD_INPUT;
}

void folder_unlock(folder_hold *hold) {
    if (hold->held)
        close(hold->file);
    hold->held = false;
}

/* The open file keeps its inode number from being given to another. */
status folder_check(const folder_hold *hold, failure *error) {
    struct stat ours, present;
    if (!hold->held)
        return STATUS_OK;
    const bool found = stat(path_join(hold->folder.text, LOCK_FILE).text, &present) == 0 &&
                       fstat(hold->file, &ours) == 0;
    if (found && ours.st_dev == present.st_dev && ours.st_ino == present.st_ino)
        return STATUS_OK;
    if (!found && errno != ENOENT && errno != ESTALE)
        return FAIL(error, "cannot reach the folder %s: %s", hold->folder.text, strerror(errno));
    failure_describe(error, "%s was removed or replaced while this run was using it",
                     hold->folder.text);
    failure_hint(error, "this run has stopped, and has left whatever is there now alone");
    return STATUS_FAILED;
}

status folder_take_turn(const char *folder, folder_hold *turn, failure *error) {
    TRY(open_hold(folder, TURN_FILE, turn, error));
    flock(turn->file, LOCK_EX); /* where there are no locks, folder_lock has warned */
    return STATUS_OK;
}

status file_check_target(const char *path, failure *error) {
    struct stat about;
    if (*path == '\0')
        return REFUSE(error, "--out is needed: it names the file to write");
    if (path[strlen(path) - 1] == '/' || (stat(path, &about) == 0 && !S_ISREG(about.st_mode)))
        return REFUSE(error, "cannot write %s: it is not an ordinary file", path);
    const status made = folder_make(path_parent(path).text, error);
    if (made != STATUS_OK) {
        failure_describe(error, "cannot write %s: %s", path, error->message);
        return made;
    }
    const int draft = open(file_draft(path).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (draft < 0)
        return cannot("write", path, error);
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
        rename(draft.text, path) == 0 && sync_path(path_parent(path).text))
        return STATUS_OK;
    failure_describe(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft.text);
    return STATUS_FAILED;
}

status path_move(const char *from, const char *to, failure *error) {
    if (rename(from, to) == 0 && sync_path(path_parent(to).text))
        return STATUS_OK;
    return FAIL(error, "cannot move %s to %s: %s", from, to, strerror(errno));
}

status file_remove(const char *path, failure *error) {
    if (unlink(path) == 0 || errno == ENOENT)
        return STATUS_OK;
    return FAIL(error, "cannot remove %s: %s", path, strerror(errno));
}
