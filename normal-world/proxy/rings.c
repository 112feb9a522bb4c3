#include "rings.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringmaster/abi/calls.h>
#include <ringmaster/abi/ring.h>

#include "require.h"

/* This is long enough for a burst of requests, and lets the core sleep between periods. */
#define POLLER_IDLE_MS 4

/* These are not among the settings' operations. They follow from their ports. */
#define MAY_LISTEN (1U << 30)
#define MAY_ACCEPT (1U << 31)

static const struct {
    uint8_t opcode;
    unsigned needs;
} opcodes[] = {
    {RM_OP_NOP, 0},
    {RM_OP_READ, 0},
    {RM_OP_READV, 0},
    {RM_OP_WRITE, 0},
    {RM_OP_WRITEV, 0},
    {RM_OP_FSYNC, 0},
    {RM_OP_CLOSE, 0},
    {RM_OP_POLL_ADD, 0},
    {RM_OP_ASYNC_CANCEL, 0},
    {RM_OP_URING_CMD, 0},
    {RM_OP_OPENAT, MAY_OPEN},
    {RM_OP_FTRUNCATE, MAY_OPEN},
    {RM_OP_FALLOCATE, MAY_OPEN},
    {RM_OP_STATX, MAY_INSPECT},
    {RM_OP_RENAMEAT, MAY_REARRANGE},
    {RM_OP_UNLINKAT, MAY_REARRANGE},
    {RM_OP_MKDIRAT, MAY_REARRANGE},
    {RM_OP_SYMLINKAT, MAY_REARRANGE},
    {RM_OP_LINKAT, MAY_REARRANGE},
    {RM_OP_CONNECT, MAY_SOCKETS},
    {RM_OP_BIND, MAY_SOCKETS},
    {RM_OP_SEND, MAY_SOCKETS},
    {RM_OP_SENDMSG, MAY_SOCKETS},
    {RM_OP_RECV, MAY_SOCKETS},
    {RM_OP_RECVMSG, MAY_SOCKETS},
    {RM_OP_SHUTDOWN, MAY_SOCKETS},
    {RM_OP_LISTEN, MAY_SOCKETS | MAY_LISTEN},
    {RM_OP_ACCEPT, MAY_SOCKETS | MAY_ACCEPT},
};

/* Unlike other threads, the poller and its workers don't inherit these. */
static cpu_set_t cores;

static long configure(const struct io_uring *ring, unsigned step, const void *list, size_t count)
{
    return syscall(SYS_io_uring_register, ring->ring_fd, step, list, count);
}

static void restrict_requests(const struct io_uring *ring, const struct settings *settings)
{
    unsigned allowed = settings->operations |
                       (has_ports(&settings->listen[TCP]) ? MAY_LISTEN | MAY_ACCEPT : 0) |
                       (settings->unix_listen.count ? MAY_ACCEPT : 0);
    struct io_uring_restriction list[COUNT(opcodes) + 2] = {
        {.opcode = IORING_RESTRICTION_REGISTER_OP, .register_op = IORING_REGISTER_SYNC_CANCEL},
        {.opcode = IORING_RESTRICTION_SQE_FLAGS_ALLOWED,
         .sqe_flags = RM_SQE_FIXED_FILE | RM_SQE_LINK | RM_SQE_IN_A_WORKER | RM_SQE_SKIP_SUCCESS},
    };
    size_t count = 2;

    for (size_t i = 0; i < COUNT(opcodes); i++)
        if (!(opcodes[i].needs & ~allowed))
            list[count++] = (struct io_uring_restriction){.opcode = IORING_RESTRICTION_SQE_OP,
                                                          .sqe_op = opcodes[i].opcode};
    require(configure(ring, IORING_REGISTER_RESTRICTIONS, list, count), "restrict the rings");
}

/* io_uring gives a poller one core or all. Those of different enclaves are spread. */
static unsigned poller_core(unsigned long enclave)
{
    unsigned long skipped = enclave % (unsigned)CPU_COUNT(&cores);
    unsigned core = 0;

    while (!CPU_ISSET(core, &cores) || skipped--)
        core++;
    return core;
}

void rings_create(struct io_uring *ring, const struct settings *settings, int device, int calls)
{
    struct io_uring_params params = {
        .flags = IORING_SETUP_SQPOLL | IORING_SETUP_NO_SQARRAY | IORING_SETUP_CQSIZE |
                 IORING_SETUP_R_DISABLED,
        .cq_entries = RM_CQ_ENTRIES,
        .sq_thread_idle = POLLER_IDLE_MS,
    };
    int files[] = {[RM_MODULE_FILE] = device, [RM_CALL_FILE] = calls};

    require(sched_getaffinity(0, sizeof cores, &cores), "find its cores");
    CPU_AND(&cores, &cores, &settings->cores);
    if (CPU_COUNT(&cores)) {
        params.flags |= IORING_SETUP_SQ_AFF;
        params.sq_thread_cpu = poller_core(settings->enclave);
    }
    require_status(io_uring_queue_init_params(RM_SQ_ENTRIES, ring, &params), "create the rings");
    if (params.cq_off.cqes + RM_CQ_ENTRIES * sizeof(struct rm_cqe) > RM_RING_NOTES)
        fatal(EOVERFLOW, "cannot fit the completion ring in a page");
    require_status(io_uring_register_files(ring, files, COUNT(files)), "register its files");
    restrict_requests(ring, settings);
}

void rings_enable(struct io_uring *ring)
{
    /* This wakes the poller, which would spin for half of the core while the proxy starts. */
    if (CPU_COUNT(&cores))
        require_status(io_uring_register_iowq_aff(ring, sizeof cores, &cores), "place its workers");
    require(configure(ring, IORING_REGISTER_ENABLE_RINGS, NULL, 0), "enable the rings");
}

void rings_wake_poller(const struct io_uring *ring)
{
    /* All enclaves share the doorbell, so the interrupt may have been for another. */
    if (io_uring_smp_load_acquire(ring->sq.ktail) != io_uring_smp_load_acquire(ring->sq.khead))
        require_status(io_uring_enter(ring->ring_fd, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL),
                       "wake the poller");
}

const volatile struct rm_ring_notes *rings_notes(const struct io_uring *ring)
{
    return (void *)((char *)ring->sq.ring_ptr + RM_RING_NOTES);
}

void rings_cancel_input(const struct io_uring *ring)
{
    static const uint8_t waiting[] = {
        RM_OP_READ, RM_OP_READV, RM_OP_RECV, RM_OP_RECVMSG, RM_OP_ACCEPT, RM_OP_POLL_ADD,
    };

    for (size_t i = 0; i < COUNT(waiting); i++) {
        struct io_uring_sync_cancel_reg those = {
            .flags = IORING_ASYNC_CANCEL_ALL | IORING_ASYNC_CANCEL_OP,
            .timeout = {1, 0},
            .opcode = waiting[i],
        };

        configure(ring, IORING_REGISTER_SYNC_CANCEL, &those, 1);
    }
}
