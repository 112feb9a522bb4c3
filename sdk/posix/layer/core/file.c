#include "file.h"

#include <unistd.h>

#include "../../../lib/dispatch.h"
#include "retry.h"

struct file files[MAX_FDS];
unsigned files_high_water = STANDARD_STREAMS;

void (*file_watcher)(const struct file *file, int events);

static bool closed_file_had_error;

#define CREATION_FLAGS (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)

/* With an initialiser, the whole table would be in the program's file as well as in its memory. */
void files_open_standard_streams(void)
{
    /* They have the flags with which the launchers open them. */
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        files[fd] = (struct file){
            .handle = fd,
            .flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_APPEND,
            .descriptors = 1,
            .refcount = 1,
            .is_open = true,
        };
}

struct file *file_peer(const struct file *file)
{
    FOR_EACH_FILE(other)
    {
        if (other != file && other->is_open && !file->device && file_is_same(other, file))
            return other;
    }
    return NULL;
}

static void ignore_result(void *context, int result)
{
    (void)context;
    (void)result;
}

static int send_close(int handle)
{
    struct rm_dispatch request = {
        .sqe = {.opcode = RM_OP_CLOSE, .fd = handle},
        .handler = ignore_result,
    };

    return rm_dispatch(&request, 1);
}

/* On Linux too, a peer or a reader that has gone may miss the last write unnoticed. */
static bool has_unreported_error(const struct file *file)
{
    return file->error && file->error != -EPIPE && !file_is_socket(file);
}

bool files_have_unreported_error(void)
{
    FOR_EACH_FILE(file)
    {
        if (has_unreported_error(file))
            return true;
    }
    return closed_file_had_error;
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

void file_close_in_linux(struct file *file)
{
    bool must_retry = file->handle >= 0 && !file_is_local(file) && !file_is_stale(file) &&
                      send_close(file->handle) == -RM_EAGAIN;

    closed_file_had_error |= has_unreported_error(file);
    file->is_open = must_retry;
    retry_needed |= must_retry;
}

void files_close_unused(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->is_open && !file->refcount)
            file_close_in_linux(file);
    }
}

struct file *file_create(int handle, enum kind kind, int flags)
{
    struct file *file = files;

    while (file < files + MAX_FDS && file->is_open)
        file++;
    if (file == files + MAX_FDS)
        return NULL;
    files_high_water = (unsigned)larger(files_high_water, (size_t)(file - files) + 1);
    *file = (struct file){
        .handle = handle,
        .flags = flags & ~CREATION_FLAGS,
        .kind = kind,
        .proxy = kind < KIND_OWNED_DEVICE ? current_proxy() : 0,
        .is_open = true,
    };
    return file;
}

void close_handle(int handle)
{
    if (send_close(handle) == -RM_EAGAIN && file_create(handle, KIND_UNKNOWN, 0))
        retry_needed = true;
}
