/* The calls that open, make, move and remove names. Each change of those is committed at once. */
#include <stdio.h>
#include <sys/stat.h>

#include <ringmaster.h>
#include <ringmaster/posix.h>

#include "descriptors.h"

WRAPS(openat);
WRAPS(close);
WRAPS(truncate);
WRAPS(mkdirat);
WRAPS(mknodat);
WRAPS(unlinkat);
WRAPS(renameat);
WRAPS(renameat2);
WRAPS(linkat);
WRAPS(symlinkat);
WRAPS(readlinkat);
WRAPS(chdir);
WRAPS(fchdir);
WRAPS(getcwd);
WRAPS(pipe2);
WRAPS(socket);
WRAPS(socketpair);

#define PERMISSIONS 07777
#define NO_REPLACE  1

static long create(const struct target *target, uint32_t mode)
{
    const char *name;
    long folder = mounts_find_parent(target, &name);

    return folder < 0 ? folder : store_add(target->store, (uint32_t)folder, name, mode);
}

static long open_sealed(const struct target *target, int flags, unsigned mode)
{
    struct store *store = target->store;
    long index = (flags & O_TMPFILE) == O_TMPFILE ? -EOPNOTSUPP : mounts_find(target);
    bool writes = flags & (O_WRONLY | O_RDWR), is_new = index == -ENOENT && flags & O_CREAT;

    if (is_new)
        index = target->must_be_folder ? -EISDIR : create(target, S_IFREG | (mode & PERMISSIONS));
    else if (index >= 0 && flags & O_CREAT && flags & O_EXCL)
        index = -EEXIST;
    if (index < 0)
        return index;
    const struct entry *entry = entry_at(store, (uint32_t)index);

    if (S_ISDIR(entry->mode) ? writes || flags & O_CREAT : flags & O_DIRECTORY)
        return S_ISDIR(entry->mode) ? -EISDIR : -ENOTDIR;
    long fd = descriptors_install((struct open_file){
        .store = store, .entry = (uint32_t)index, .flags = flags, .has_changed = is_new});

    if (fd < 0 && is_new)
        store_free(store, (uint32_t)index);
    return fd;
}

static bool is_served_by_the_secure_os(const char *path)
{
    const char *name =
        path && strncmp(path, "/dev/", strlen("/dev/")) == 0 ? path + strlen("/dev/") : "";

    return strcmp(name, "random") == 0 || strcmp(name, "urandom") == 0 ||
           (*name && rm_device_open(name) >= 0);
}

static long open_path(int dirfd, const char *path, int flags, unsigned mode)
{
    TAKE_TURN;
    struct target target;
    long result = resolve(dirfd, path, &target);

    if (result < 0 || target.store)
        return result < 0 ? result : open_sealed(&target, flags, mode);
    turn_end(&turn);
    result = REAL(openat)(target.dirfd, target.path, flags, mode);
    if (result >= 0)
        descriptors_note_folder((int)result, target.above);
    return result;
}

static long empty_file(int fd)
{
    TAKE_TURN;
    struct open_file *file;
    int status = sealed_file_usable(fd, &file);

    if (status < 0 || !entry_at(file->store, file->entry)->size)
        return status;
    return store_resize(file->store, file->entry, 0);
}

long WRAPPED(openat)(int dirfd, const char *path, int flags, unsigned mode)
{
    if (is_confined && is_served_by_the_secure_os(path))
        return REAL(openat)(dirfd, path, flags, mode);
    long fd = open_path(dirfd, path, flags, mode);
    bool truncates =
        fd >= 0 && sealed_file((int)fd) && flags & O_TRUNC && flags & (O_WRONLY | O_RDWR);
    long status = truncates ? empty_file((int)fd) : 0;

    if (status < 0)
        WRAPPED(close)((int)fd);
    return status < 0 ? status : fd;
}

long WRAPPED(truncate)(const char *path, off_t length)
{
    TAKE_TURN;
    struct target target;
    long index = length < 0 ? -EINVAL : resolve(AT_FDCWD, path, &target);

    if (index == 0 && !target.store)
        return AFTER_TURN(REAL(truncate)(target.path, length));
    if (index < 0 || (index = mounts_find(&target)) < 0)
        return index;
    if (S_ISDIR(entry_at(target.store, (uint32_t)index)->mode))
        return -EISDIR;
    int status = store_resize(target.store, (uint32_t)index, (uint64_t)length);

    return status < 0 ? status : store_commit(target.store);
}

long WRAPPED(mkdirat)(int dirfd, const char *path, unsigned mode)
{
    TAKE_TURN;
    struct target target;
    long index = resolve_or_above(dirfd, path, &target);

    if (index < 0 || target.above.store)
        return index < 0 ? index : -EEXIST;
    if (!target.store)
        return AFTER_TURN(REAL(mkdirat)(target.dirfd, target.path, mode));
    if ((index = mounts_find(&target)) != -ENOENT)
        return index < 0 ? index : -EEXIST;
    index = create(&target, S_IFDIR | (mode & PERMISSIONS));
    return index < 0 ? index : store_commit(target.store);
}

static int check_removal(const struct store *store, uint32_t index, bool as_folder)
{
    if (as_folder != S_ISDIR(entry_at(store, index)->mode))
        return as_folder ? -ENOTDIR : -EISDIR;
    for (uint32_t other = 1; as_folder && other < store->entry_count; other++)
        if (entry_at(store, other)->mode && entry_at(store, other)->parent == index)
            return -ENOTEMPTY;
    return index ? 0 : -EBUSY;
}

static void move(struct store *store, uint32_t index, uint32_t folder, const char *name)
{
    struct entry *entry = entry_to_change(store, index);

    entry_to_change(store, entry->parent)->modified = rm_calendar_ns();
    if (folder != NO_PARENT)
        entry_to_change(store, folder)->modified = rm_calendar_ns();
    entry->parent = folder;
    memset(entry->name, 0, sizeof entry->name);
    memcpy(entry->name, name, strlen(name));
}

/* Commits that, with any other change. */
static int delete_entry(struct store *store, uint32_t index)
{
    bool is_open = descriptors_have_open(store, index);

    move(store, index, NO_PARENT, "");
    if (!is_open)
        contents_forget(store, index);

    int status = store_commit(store);

    if (status == 0 && !is_open)
        store_free(store, index);
    return status;
}

long WRAPPED(unlinkat)(int dirfd, const char *path, int flags)
{
    TAKE_TURN;
    struct target target;
    long index = resolve(dirfd, path, &target);

    if (index == 0 && !target.store)
        return AFTER_TURN(REAL(unlinkat)(target.dirfd, target.path, flags));
    if (index < 0 || (index = mounts_find(&target)) < 0)
        return index;
    int status = check_removal(target.store, (uint32_t)index, flags & AT_REMOVEDIR);

    if (status == 0)
        status = store_prepare_change(target.store);
    return status < 0 ? status : delete_entry(target.store, (uint32_t)index);
}

static bool lies_in(const struct store *store, uint32_t index, uint32_t folder)
{
    while (index && index != folder)
        index = entry_at(store, index)->parent;
    return index == folder;
}

static long rename_sealed(const struct target *from, const struct target *to, int flags)
{
    struct store *store = from->store;
    const char *name;
    long index = mounts_find(from), folder = index < 0 ? index : mounts_find_parent(to, &name);
    long old = folder < 0 ? folder : mounts_find(to);

    if (folder < 0 || (old < 0 && old != -ENOENT))
        return old;
    if (flags & ~NO_REPLACE || (old >= 0 && flags & NO_REPLACE))
        return flags & ~NO_REPLACE ? -EINVAL : -EEXIST;
    if (old == index)
        return 0;
    bool is_folder = S_ISDIR(entry_at(store, (uint32_t)index)->mode);
    int status = old < 0 ? 0 : check_removal(store, (uint32_t)old, is_folder);

    if (lies_in(store, (uint32_t)folder, (uint32_t)index))
        return index ? -EINVAL : -EBUSY;
    if (status == 0)
        status = to->must_be_folder && !is_folder ? -ENOTDIR : store_prepare_change(store);
    if (status < 0)
        return status;
    move(store, (uint32_t)index, (uint32_t)folder, name);
    return old < 0 ? store_commit(store) : delete_entry(store, (uint32_t)old);
}

static int resolve_both(int dirfd, const char *path, struct target *from, int new_dirfd,
                        const char *new_path, struct target *to)
{
    int status = resolve(dirfd, path, from);

    if (status >= 0)
        status = resolve(new_dirfd, new_path, to);
    return status >= 0 && from->store != to->store ? -EXDEV : status;
}

long WRAPPED(renameat2)(int dirfd, const char *path, int new_dirfd, const char *new_path, int flags)
{
    TAKE_TURN;
    struct target from, to;
    int status = resolve_both(dirfd, path, &from, new_dirfd, new_path, &to);

    if (status < 0 || from.store)
        return status < 0 ? status : rename_sealed(&from, &to, flags);
    return AFTER_TURN(REAL(renameat2)(from.dirfd, from.path, to.dirfd, to.path, flags));
}

long WRAPPED(renameat)(int dirfd, const char *path, int new_dirfd, const char *new_path)
{
    return WRAPPED(renameat2)(dirfd, path, new_dirfd, new_path, 0);
}

long WRAPPED(linkat)(int dirfd, const char *path, int new_dirfd, const char *new_path, int flags)
{
    TAKE_TURN;
    struct target from, to;
    int status = resolve_both(dirfd, path, &from, new_dirfd, new_path, &to);

    if (status < 0 || from.store)
        return status < 0 ? status : -EPERM;
    return AFTER_TURN(REAL(linkat)(from.dirfd, from.path, to.dirfd, to.path, flags));
}

static int resolve_in_linux(int dirfd, const char *path, struct target *target)
{
    TAKE_TURN;
    int status = resolve(dirfd, path, target);

    return status == 0 && target->store ? -EPERM : status;
}

long WRAPPED(symlinkat)(const char *text, int dirfd, const char *path)
{
    struct target target;
    int status = resolve_in_linux(dirfd, path, &target);

    return status < 0 ? status : REAL(symlinkat)(text, target.dirfd, target.path);
}

long WRAPPED(mknodat)(int dirfd, const char *path, unsigned mode)
{
    struct target target;
    int status = resolve_in_linux(dirfd, path, &target);

    return status < 0 ? status : REAL(mknodat)(target.dirfd, target.path, mode);
}

long WRAPPED(readlinkat)(int dirfd, const char *path, char *text, size_t size)
{
    TAKE_TURN;
    struct target target;
    long status = resolve_or_above(dirfd, path, &target);

    if (status == 0 && !target.store && !target.above.store)
        return AFTER_TURN(REAL(readlinkat)(target.dirfd, target.path, text, size));
    if (status == 0 && target.store)
        status = mounts_find(&target);
    return status < 0 ? status : -EINVAL;
}

static long change_folder(int dirfd, const char *path)
{
    TAKE_TURN;
    struct target target;
    long status = resolve_or_above(dirfd, path, &target);

    target.must_be_folder = true;
    if (status == 0 && target.store)
        status = mounts_find(&target);
    else if (status == 0 && !is_confined)
        status = REAL(chdir)(*target.whole ? target.whole : target.path);
    if (status < 0)
        return status;
    memcpy(working_folder, target.whole, strlen(target.whole) + 1);
    return 0;
}

long WRAPPED(chdir)(const char *path)
{
    return change_folder(AT_FDCWD, path);
}

long WRAPPED(fchdir)(int fd)
{
    if (descriptors_base(fd).store)
        return change_folder(fd, ".");
    long status = REAL(fchdir)(fd);

    if (status == 0)
        working_folder[0] = '\0';
    return status;
}

long WRAPPED(getcwd)(char *path, size_t size)
{
    TAKE_TURN;
    size_t needed = strlen(working_folder) + 1;

    if (!*working_folder)
        return AFTER_TURN(REAL(getcwd)(path, size));
    if (needed > size)
        return -ERANGE;
    memcpy(path, working_folder, needed);
    return (long)needed;
}

long WRAPPED(pipe2)(int ends[2], int flags)
{
    return is_confined ? -EACCES : REAL(pipe2)(ends, flags);
}

long WRAPPED(socket)(int family, int type, int protocol)
{
    return is_confined ? -EACCES : REAL(socket)(family, type, protocol);
}

long WRAPPED(socketpair)(int family, int type, int protocol, int ends[2])
{
    return is_confined ? -EACCES : REAL(socketpair)(family, type, protocol, ends);
}

int rm_sealed_discard(const char *folder)
{
    TAKE_TURN;
    struct target target;
    int status = resolve(AT_FDCWD, folder, &target);

    if (status == 0)
        status = target.store && !*target.path ? store_discard(target.store) : -EINVAL;
    errno = status < 0 ? -status : errno;
    return status < 0 ? -1 : 0;
}
