#include "file.h"

#include <unistd.h>

#include "exchange.h"
#include "reading.h"
#include "writing.h"

#define STREAM(number, access)                                                                     \
    [number] = {.handle = (number), .flags = (access), .descriptors = 1, .holds = 1, .is_open = 1}

/* As the launchers open them. */
struct file files[DESCRIPTORS] = {
    STREAM(STDIN_FILENO, O_RDONLY),
    STREAM(STDOUT_FILENO, O_WRONLY | O_APPEND),
    STREAM(STDERR_FILENO, O_WRONLY | O_APPEND),
};
unsigned files_ever_used = STANDARD_STREAMS;

static struct file *descriptors[DESCRIPTORS] = {&files[0], &files[1], &files[2]};
static bool closes_on_exec[DESCRIPTORS];
static bool has_closed_over_an_error;

#define ONLY_FOR_OPENING (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)

struct file *file_find(int fd)
{
    return (unsigned)fd < DESCRIPTORS ? descriptors[fd] : NULL;
}

struct file *file_use(int fd)
{
    struct file *file = file_find(fd);

    if (file && !this_call->file) {
        file->holds++;
        this_call->file = file;
    }
    return file;
}

int file_handle(int fd)
{
    const struct file *file = file_use(fd);

    if (fd == AT_FDCWD)
        return fd;
    return file && !file_is_local(file) && !file_is_lost(file) ? file->handle : -1;
}

struct file *file_other_end(const struct file *file)
{
    FOR_EACH_FILE(other)
    {
        if (other != file && other->is_open && !file->device && file_is_same(other, file))
            return other;
    }
    return NULL;
}

static int send_close(int handle)
{
    struct rm_dispatch request = {
        .sqe = {.opcode = RM_OP_CLOSE, .fd = handle},
        .handler = request_ignore,
    };

    return rm_dispatch(&request, 1);
}

/* On Linux too, a peer or a reader that has gone may miss the last write unnoticed. */
static bool hides_an_error(const struct file *file)
{
    return file->error && file->error != -EPIPE && !file_is_socket(file);
}

bool files_hide_an_error(void)
{
    FOR_EACH_FILE(file)
    {
        if (hides_an_error(file))
            return true;
    }
    return has_closed_over_an_error;
}

bool files_are_closing(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->is_open && !file->descriptors)
            return true;
    }
    return false;
}

static void close_in_linux(struct file *file)
{
    bool is_owed = file->handle >= 0 && !file_is_local(file) && !file_is_lost(file) &&
                   send_close(file->handle) == -RM_EAGAIN;

    has_closed_over_an_error |= hides_an_error(file);
    file->is_open = is_owed;
    requests_are_owed |= is_owed;
}

void file_let_go(struct file *file)
{
    if (--file->holds == 0)
        close_in_linux(file);
}

void files_close_unused(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->is_open && !file->holds)
            close_in_linux(file);
    }
}

static struct file *new_file(int handle, enum kind kind, int flags)
{
    struct file *file = files;

    while (file < files + DESCRIPTORS && file->is_open)
        file++;
    if (file == files + DESCRIPTORS)
        return NULL;
    files_ever_used = (unsigned)larger(files_ever_used, (size_t)(file - files) + 1);
    *file = (struct file){
        .handle = handle,
        .flags = flags & ~ONLY_FOR_OPENING,
        .kind = kind,
        .proxy = kind < KIND_OWNED_DEVICE ? rm_proxy_number() : 0,
        .is_open = true,
    };
    return file;
}

void file_discard(int handle)
{
    if (send_close(handle) == -RM_EAGAIN && new_file(handle, KIND_UNKNOWN, 0))
        requests_are_owed = true;
}

static int assign(int fd, struct file *file, int flags)
{
    descriptors[fd] = file;
    closes_on_exec[fd] = flags & O_CLOEXEC;
    file->descriptors++;
    file->holds++;
    return fd;
}

static int lowest_free(long fd)
{
    while (fd < DESCRIPTORS && descriptors[fd])
        fd++;
    return fd < DESCRIPTORS ? (int)fd : -EMFILE;
}

bool files_have_room(void)
{
    return lowest_free(0) >= 0;
}

int file_install(int handle, enum kind kind, int flags)
{
    int fd = lowest_free(0);
    struct file *file = fd < 0 ? NULL : new_file(handle, kind, flags);

    if (file)
        return assign(fd, file, flags);
    if (kind < KIND_OWNED_DEVICE)
        file_discard(handle);
    return -EMFILE;
}

/* What is written but not yet out keeps the file open behind the program's back. */
static void remove_descriptor(int fd)
{
    struct file *file = descriptors[fd];

    descriptors[fd] = NULL;
    if (--file->descriptors == 0) {
        struct file *other = file_other_end(file);

        if (other)
            other->has_lost_peer = true;
        reading_forget(file);
        writing_stop(file);
    }
    file_let_go(file);
}

int file_install_pair(const int handles[2], enum kind kind, const int flags[2], int ends[2])
{
    static uint64_t pairs;

    if (handles[0] < 0 || handles[1] < 0)
        return -EPROTO;
    int first = file_install(handles[0], kind, flags[0]);
    int second = file_install(handles[1], kind, flags[1]);

    if (second < 0) {
        if (first >= 0)
            remove_descriptor(first);
        return second;
    }
    /* On no device of Linux's. */
    descriptors[first]->inode = descriptors[second]->inode = ++pairs;
    ends[0] = first;
    ends[1] = second;
    return 0;
}

/* Some file systems report a failed write only now. */
static int close_and_hear(struct file *file)
{
    struct rm_dispatch what = {.sqe = {.opcode = RM_OP_CLOSE, .fd = file->handle}};
    int status = request_take(0, 0, NULL, &this_call->request);
    struct request *request = this_call->request;

    while (status == 0) {
        if (file_is_lost(file))
            return -EIO;
        if ((status = request_send(request, &what)) != -RM_EAGAIN)
            break;
        status = call_wait();
    }
    if (status < 0)
        return status;
    /* It goes through even if this call times out. */
    file->handle = -1;
    request->is_a_guess = true;
    status = AWAIT(!request->is_flying);
    return status < 0 ? status : request->result;
}

/* Whoever sees the end of a stream, or gets a lock, must find all that was written before. */
static bool can_close(const struct file *file)
{
    bool never_waits = file->flags & O_NONBLOCK && file->kind != KIND_REGULAR;
    bool is_noticed = file_allows(file, O_WRONLY) || file->has_been_locked;

    if (never_waits || file_is_local(file))
        return true;
    return (file_is_socket(file) || !file->unwritten) && (!is_noticed || writing_has_settled());
}

long rm_sys_close(int fd)
{
    ENTER;
    struct file *file = file_use(fd);

    if (!file)
        return -EBADF;
    remove_descriptor(fd);
    if (file->descriptors)
        return 0;
    int status = AWAIT(can_close(file));

    if (status == 0 && !file_is_socket(file))
        status = file_take_error(file);
    if (status == 0 && file->kind == KIND_REGULAR && file->has_been_written && file->holds == 1)
        status = close_and_hear(file);
    return status;
}

long rm_sys_dup(int fd)
{
    return rm_sys_fcntl(fd, F_DUPFD, 0);
}

long rm_sys_dup3(int fd, int copy, int flags)
{
    ENTER;
    struct file *file = file_use(fd);

    if (!file || (unsigned)copy >= DESCRIPTORS)
        return -EBADF;
    if (fd == copy || flags & ~O_CLOEXEC)
        return -EINVAL;
    int status = AWAIT(!descriptors[copy] || descriptors[copy]->descriptors > 1 ||
                       can_close(descriptors[copy]));

    /* A signal handler may have closed it meanwhile. */
    if (status < 0 || !file->descriptors)
        return status < 0 ? status : -EBADF;
    if (descriptors[copy])
        remove_descriptor(copy);
    return assign(copy, file, flags);
}

long file_control_descriptor(int fd, int command, long argument)
{
    if (command == F_GETFD)
        return closes_on_exec[fd];
    if (command == F_SETFD) {
        closes_on_exec[fd] = argument & FD_CLOEXEC;
        return 0;
    }
    if ((unsigned)argument >= DESCRIPTORS)
        return -EINVAL;
    int copy = lowest_free((int)argument);

    return copy < 0 ? copy : assign(copy, descriptors[fd], command == F_DUPFD ? 0 : O_CLOEXEC);
}
