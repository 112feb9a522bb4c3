/* How a process finds out which enclave it is, and reaches the others and the supervisor. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../lib/kernel.h"
#include "system.h"

struct message_to_supervisor {
    int64_t head; /* the request, or in an answer the status */
    uint64_t x[RM_SYSCALL_REGISTERS];
};

const struct rm_host_enclave *rm_host_self;
static int supervisor = -1, shared_file = -1;

/* It goes by the program's name, so that one library serves all, and any tool can start one. */
static const struct rm_host_enclave *find_self(void)
{
    char path[PATH_MAX] = "";

    rm_host_require(readlink("/proc/self/exe", path, sizeof path - 1) < 0 ? -errno : 0,
                    "read /proc/self/exe");
    for (size_t i = 0; i < rm_host_system.enclave_count; i++)
        if (strcmp(basename(path), rm_host_system.enclaves[i].program) == 0)
            return &rm_host_system.enclaves[i];
    warnx("%s must keep the name that it was built with, which says what enclave it is", path);
    _exit(EXIT_FAILURE);
}

static int inherited_file(const char *variable)
{
    const char *text = getenv(variable);
    int file = text ? (int)strtol(text, NULL, 10) : -1;

    return fcntl(file, F_SETFD, FD_CLOEXEC) == 0 ? file : -1;
}

static void map_shared_memory(void)
{
    size_t size = rm_host_system.shared_size;
    int flags = MAP_SHARED | MAP_FIXED_NOREPLACE | (shared_file < 0 ? MAP_ANONYMOUS : 0);

    if (shared_file >= 0)
        rm_host_require(ftruncate(shared_file, (off_t)size) ? -errno : 0, "size the channels");
    void *memory =
        mmap((void *)RM_HOST_SHARED_ADDRESS, size, PROT_READ | PROT_WRITE, flags, shared_file, 0);

    rm_host_require(memory == MAP_FAILED ? -errno : 0, "map the channels");
    rm_host_set_up_lanes();
}

void rm_host_lock_system(bool is_locked)
{
    /* Linux frees this kind of lock if its holder dies. */
    while (lockf(shared_file, is_locked ? F_LOCK : F_ULOCK, 0) && errno == EINTR) {
    }
}

bool rm_host_is_supervised(void)
{
    return supervisor >= 0;
}

void rm_host_tell(enum rm_host_request request)
{
    struct message_to_supervisor message = {.head = request};

    /* A sanitizer that is making a report must not intercept it. */
    syscall(SYS_write, supervisor, &message, sizeof message);
}

int64_t rm_host_ask(enum rm_host_request request, uint64_t *x)
{
    struct message_to_supervisor message = {.head = request};
    ssize_t size;

    memcpy(message.x, x, sizeof message.x);
    if (write(supervisor, &message, sizeof message) < 0)
        _exit(EXIT_FAILURE);
    do
        size = read(supervisor, &message, sizeof message);
    while (size < 0 && errno == EINTR);
    if (size != sizeof message)
        _exit(EXIT_FAILURE); /* the run is over */
    memcpy(x, message.x, sizeof message.x);
    return message.head;
}

void rm_host_join_system(void)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_host_self = find_self();
    rm_host_settings.timing = rm_host_self->timing;
    rm_host_settings.shared_memory = rm_host_self->shared_memory;
    supervisor = inherited_file("RINGMASTER_SUPERVISOR");
    shared_file = inherited_file("RINGMASTER_CHANNELS");
    map_shared_memory();
    rm_host_attach_devices();
    rm_host_watch_for_faults();
    if (!rm_host_is_supervised())
        return;
    /* If the supervisor has died already, the question below goes unanswered. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* It is a console on the board, and only a pipe here. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    rm_host_take_signals_from(inherited_file("RINGMASTER_SIGNALS"), rm_host_self->has_libc);
    rm_host_ask(RM_HOST_READY, x);
    rm_host_settings.power_on = x[1];
    rm_host_settings.restarts = x[2];
}

/* The enclaves start together, so even one that never calls the library must join. */
__attribute__((constructor(101))) static void join_before_main(void)
{
    rm_counter();
}
