#include "descriptors.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sysexits.h>

#include <ringmaster.h>

#include "../../lib/fault_flush.h"
#include "../layer/core/file.h"
#include "../layer/syscalls/process.h"
#include "../threads/cancel.h"

WRAPS(close);
WRAPS(dup);
WRAPS(dup3);
WRAPS(fcntl);
WRAPS(exit_group);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct open_file open_files[MAX_FDS];
static struct open_file *by_descriptor[MAX_FDS];
static struct base folders[MAX_FDS];

struct turn turn_begin(void)
{
    struct turn turn = {.is_held = true};

    rm_sys_rt_sigprocmask(SIG_BLOCK, &(uint64_t){UINT64_MAX}, &turn.signals);
    rm_end_cancellation_point(0);
    pthread_mutex_lock(&mutex);
    return turn;
}

void turn_end(struct turn *turn)
{
    if (!turn->is_held)
        return;
    turn->is_held = false;
    for (struct store *each = stores; each < stores + store_count; each++)
        if (each->has_failed)
            store_unmount(each);
    pthread_mutex_unlock(&mutex);
    rm_sys_rt_sigprocmask(SIG_SETMASK, &turn->signals, NULL);
}

struct open_file *sealed_file(int fd)
{
    return (unsigned)fd < MAX_FDS ? by_descriptor[fd] : NULL;
}

static bool is_alive(const struct open_file *file)
{
    return file->store && file->life == file->store->life &&
           file->store->proxy == rm_proxy_number();
}

int sealed_file_usable(int fd, struct open_file **file)
{
    if (!(*file = sealed_file(fd)))
        return -EBADF;
    if (!(*file)->store)
        return -EACCES;
    return is_alive(*file) ? 0 : -EIO;
}

long descriptors_install(struct open_file file)
{
    long fd = rm_sys_eventfd2(1, file.flags & O_CLOEXEC ? EFD_CLOEXEC : 0);
    struct open_file *room = open_files;

    if (fd < 0)
        return fd;
    while (room->descriptors)
        room++;
    *room = file;
    room->flags &= ~(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC);
    room->life = file.store ? file.store->life : 0;
    room->descriptors = 1;
    by_descriptor[fd] = room;
    return fd;
}

void descriptors_note_folder(int fd, struct base above)
{
    folders[fd] = above;
}

static bool is_open_on(const struct open_file *file, const struct store *store, uint32_t entry)
{
    return file->descriptors && file->store == store && file->entry == entry && is_alive(file);
}

bool descriptors_have_open(const struct store *store, uint32_t entry)
{
    for (const struct open_file *each = open_files; each < open_files + MAX_FDS; each++)
        if (is_open_on(each, store, entry))
            return true;
    return false;
}

bool descriptors_have_lock(const struct open_file *file, int lock)
{
    for (const struct open_file *each = open_files; each < open_files + MAX_FDS; each++)
        if (each != file && is_open_on(each, file->store, file->entry) && each->lock &&
            (each->lock | lock) & LOCK_EX)
            return true;
    return false;
}

struct base descriptors_base(int fd)
{
    const struct open_file *file = sealed_file(fd);

    if (file)
        return (struct base){file->store, file->entry, 0};
    return (unsigned)fd < MAX_FDS ? folders[fd] : (struct base){0};
}

int resolve_or_above(int dirfd, const char *path, struct target *target)
{
    struct open_file *file;
    struct base base = descriptors_base(dirfd);
    int status = path && *path != '/' && sealed_file(dirfd) ? sealed_file_usable(dirfd, &file) : 0;

    if (status == 0)
        status = mounts_resolve(dirfd == AT_FDCWD ? NULL : &base, dirfd, path, target);
    return status == 0 && is_confined && !target->store && !target->above.store ? -EACCES : status;
}

int resolve(int dirfd, const char *path, struct target *target)
{
    int status = resolve_or_above(dirfd, path, target);

    return status == 0 && is_confined && !target->store ? -EACCES : status;
}

/* As on Linux, what has been closed outlasts the program. */
static int forget(int fd)
{
    struct open_file *file = sealed_file(fd);

    folders[fd] = (struct base){0};
    by_descriptor[fd] = NULL;
    if (!file || --file->descriptors || !file->store)
        return 0;
    if (!is_alive(file))
        return file->has_changed ? -EIO : 0;
    struct store *store = file->store;
    bool is_deleted = entry_at(store, file->entry)->parent == NO_PARENT;

    if (is_deleted && !descriptors_have_open(store, file->entry))
        store_free(store, file->entry);
    return file->has_changed && !is_deleted ? store_commit(store) : 0;
}

static bool is_tracked(int fd)
{
    return descriptors_base(fd).store || sealed_file(fd);
}

long WRAPPED(close)(int fd)
{
    if (!is_tracked(fd))
        return blocks_own_descriptor(fd) ? -EBADF : REAL(close)(fd);
    TAKE_TURN;
    int status = forget(fd);
    long closed = REAL(close)(fd);

    return status < 0 ? status : closed;
}

static long note_copy(int fd, long copy)
{
    if (copy >= 0) {
        folders[copy] = folders[fd];
        if ((by_descriptor[copy] = by_descriptor[fd]))
            by_descriptor[copy]->descriptors++;
    }
    return copy;
}

long WRAPPED(dup3)(int fd, int copy, int flags)
{
    if (blocks_own_descriptor(fd) || blocks_own_descriptor(copy))
        return -EBADF;
    if (!is_tracked(fd) && !is_tracked(copy))
        return REAL(dup3)(fd, copy, flags);
    TAKE_TURN;
    long result = REAL(dup3)(fd, copy, flags);

    if (result >= 0)
        forget(copy);
    return note_copy(fd, result);
}

/* Only this program has the file, so no lock of `fcntl` ever meets another's. */
static long control(struct open_file *file, int command, long argument)
{
    const int changeable = O_APPEND | O_NONBLOCK;

    if (command == F_GETFL)
        return file->flags;
    if (command == F_SETFL)
        file->flags = (file->flags & ~changeable) | ((int)argument & changeable);
    else if (command == F_GETLK)
        ((struct flock *)argument)->l_type = F_UNLCK;
    else if (command != F_SETLK && command != F_SETLKW)
        return -EINVAL;
    return 0;
}

long WRAPPED(fcntl)(int fd, int command, long argument)
{
    if (!is_tracked(fd))
        return REAL(fcntl)(fd, command, argument);
    TAKE_TURN;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return note_copy(fd, REAL(fcntl)(fd, command, argument));
    if (command == F_GETFD || command == F_SETFD || !sealed_file(fd))
        return REAL(fcntl)(fd, command, argument);
    return control(sealed_file(fd), command, argument);
}

long WRAPPED(dup)(int fd)
{
    return WRAPPED(fcntl)(fd, F_DUPFD, 0);
}

static bool commit_all(void)
{
    TAKE_TURN;
    bool is_whole = true;

    for (const struct open_file *each = open_files; each < open_files + MAX_FDS; each++)
        is_whole &= !each->descriptors || !each->has_changed || is_alive(each);
    for (struct store *each = stores; each < stores + store_count; each++)
        is_whole &= store_commit(each) == 0;
    return is_whole;
}

long WRAPPED(exit_group)(int status)
{
    return REAL(exit_group)(commit_all() || status ? status : EX_IOERR);
}

void rm_sealed_start(const char *settings)
{
    mounts_init(settings);
    is_confined = rm_print_is_barred = rm_getenv("RINGMASTER_CONFINED") != NULL;
    if (!is_confined)
        return;
    long barred = descriptors_install((struct open_file){.flags = O_RDWR});

    for (int stream = 0; stream < STANDARD_STREAMS; stream++)
        WRAPPED(dup3)((int)barred, stream, 0);
    WRAPPED(close)((int)barred);
}
