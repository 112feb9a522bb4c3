/*
 * ringmaster-proxy [OPTION]... INDEX NAME: the Linux process that does an enclave's I/O.
 * It creates the rings and gives them away. From then on the kernel's polling thread does the work,
 * and this process only wakes it, or begins again if the enclave has restarted.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <liburing.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringmaster/abi/device.h>
#include <ringmaster/abi/memory.h>

#include "service.h"

/* Long enough for a burst of requests, short enough for the core to sleep between periods. */
#define POLLER_IDLE_MS 4

/* For the last words of an enclave that has faulted. */
#define GRACE_US 100000

/* From here, out of an enclave's way: copies of the three standard streams, then the device. */
#define FIRST_KEPT 20
#define DEVICE     (FIRST_KEPT + STDERR_FILENO + 1)

#define PROGRAMS "/usr/lib/ringmaster/programs"

#define EXIT_USAGE 2

static const char *enclave_name;

static void require(int result, const char *step)
{
    if (result >= 0)
        return;
    errno = -result;
    err(EXIT_FAILURE, "%s: cannot %s", enclave_name, step);
}

static int or_errno(int result)
{
    return result < 0 ? -errno : result;
}

static void start_program(unsigned long enclave)
{
    char path[sizeof PROGRAMS + 32];
    struct stat status;

    (void)snprintf(path, sizeof path, PROGRAMS "/%lu.elf", enclave);
    int file = open(path, O_RDONLY);

    if (file < 0 || fstat(file, &status) < 0)
        err(EXIT_FAILURE, "%s: cannot open %s", enclave_name, path);
    /* If this fails, as for an empty file, so does the call below. */
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    struct rm_program program = {bytes == MAP_FAILED ? 0 : (uintptr_t)bytes, status.st_size};
    int result = or_errno(ioctl(DEVICE, RM_IOCTL_START, &program));

    if (result == -EBADMSG)
        errx(EXIT_FAILURE, "%s: %s is not the program that the firmware was built with",
             enclave_name, path);
    require(result, "start the enclave");
    munmap(bytes, status.st_size);
    close(file);
}

static void attach(struct io_uring *ring, unsigned long enclave)
{
    struct io_uring_params params = {
        .flags = IORING_SETUP_SQPOLL | IORING_SETUP_NO_SQARRAY | IORING_SETUP_CQSIZE,
        .cq_entries = RM_CQ_ENTRIES,
        .sq_thread_idle = POLLER_IDLE_MS,
    };
    int files[] = {[RM_MODULE_FILE] = DEVICE};

    require(io_uring_queue_init_params(RM_SQ_ENTRIES, ring, &params), "create the rings");
    if (params.cq_off.cqes + RM_CQ_ENTRIES * sizeof(struct rm_cqe) > RM_RING_NOTES)
        require(-EOVERFLOW, "fit the completion ring in a page");
    require(io_uring_register_files(ring, files, 1), "register the device");

    struct rm_attach request = {
        .enclave = enclave,
        .pages = {(uintptr_t)ring->sq.ring_ptr, (uintptr_t)ring->sq.sqes},
        .layout = {params.sq_off.head, params.sq_off.tail, params.sq_off.flags, params.cq_off.head,
                   params.cq_off.tail, params.cq_off.cqes},
    };

    int result = or_errno(ioctl(DEVICE, RM_IOCTL_ATTACH, &request));

    if (result == -EEXIST)
        errx(EXIT_FAILURE, "%s: cannot attach to the enclave, which has a proxy", enclave_name);
    require(result, "attach to the enclave");
    if (result > 0)
        start_program(enclave);
}

/* Returns once the enclave has restarted. */
static void wake_on_demand(struct io_uring *ring)
{
    const volatile struct rm_ring_notes *notes =
        (void *)((char *)ring->sq.ring_ptr + RM_RING_NOTES);

    while (!notes->orphaned) {
        int status = or_errno(ioctl(DEVICE, RM_IOCTL_WAIT));

        if (status != -EINTR)
            require(status, "wait for the doorbell");
        /* All enclaves share the bell. */
        if (io_uring_smp_load_acquire(ring->sq.ktail) != io_uring_smp_load_acquire(ring->sq.khead))
            require(io_uring_enter(ring->ring_fd, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL),
                    "wake the poller");
    }
}

/* A restarted enclave gets no request and no file of its last life. */
static void forget_everything(struct io_uring *ring)
{
    struct io_uring_sync_cancel_reg all = {.flags = IORING_ASYNC_CANCEL_ANY, .timeout = {1, 0}};

    usleep(GRACE_US);
    io_uring_register_sync_cancel(ring, &all);
    io_uring_queue_exit(ring);
    syscall(SYS_close_range, STDERR_FILENO + 1, FIRST_KEPT - 1, 0);
    syscall(SYS_close_range, DEVICE + 1, ~0U, 0);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        dup2(FIRST_KEPT + stream, stream);
}

int main(int argc, char **argv)
{
    /* In the order of their descriptors. */
    enum {
        STREAMS = 3,
        USER = STREAMS,
        OPTIONS
    };
    static const struct option options[OPTIONS + 1] = {
        {"stdin", required_argument, NULL, STDIN_FILENO},
        {"stdout", required_argument, NULL, STDOUT_FILENO},
        {"stderr", required_argument, NULL, STDERR_FILENO},
        {"user", required_argument, NULL, USER},
    };
    const char *given[OPTIONS] = {NULL};
    struct io_uring ring;
    int option;

    while ((option = getopt_long(argc, argv, "+", options, NULL)) >= 0 && option < OPTIONS)
        given[option] = optarg;

    char **words = argv + optind;
    char *end = NULL;
    unsigned long enclave = option < 0 && argc - optind == 2 ? strtoul(words[0], &end, 10) : 0;

    if (!end || end == words[0] || *end)
        errx(EXIT_USAGE,
             "usage: ringmaster-proxy [--user USER] [--stdin|--stdout|--stderr FILE]... "
             "INDEX NAME");
    enclave_name = words[1];
    /* A closed pipe is the enclave's error to handle. */
    (void)signal(SIGPIPE, SIG_IGN);

    int device = open("/dev/" RM_DEVICE_NAME, O_RDWR | O_CLOEXEC);

    require(or_errno(device < 0 ? device : dup2(device, DEVICE)), "open /dev/" RM_DEVICE_NAME);
    if (device != DEVICE)
        close(device);
    /* Only root can open the device. The poller gets the rights of whoever creates the rings. */
    if (given[USER])
        require(service_become(given[USER]), "change to its user");
    for (int stream = 0; stream < STREAMS; stream++) {
        if (given[stream] && service_redirect(stream, given[stream]))
            err(EXIT_FAILURE, "%s: cannot open %s", enclave_name, given[stream]);
        dup2(stream, FIRST_KEPT + stream);
    }
    attach(&ring, enclave);
    service_announce_ready();
    for (;;) {
        wake_on_demand(&ring);
        forget_everything(&ring);
        attach(&ring, enclave);
    }
}
