#include "io_process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "access.h"
#include "attribute_broker.h"
#include "call_server.h"
#include "calls.h"
#include "kexec.h"
#include "module.h"
#include "require.h"
#include "rings.h"
#include "socket_broker.h"
#include "syscall_filter.h"

/* This gives the requests that an enclave had submitted before a fault time to complete. */
#define GRACE_US 100000

/* The enclave's descriptors are below this one, and the proxy's own start here. */
#define FIRST_RESERVED_FD DEVICE_FILE

static struct io_uring ring;
static struct call_server server;
static int supervisor_pipe, broker_channel;
static bool has_unix_sockets;

static int move_to_reserved_fd(int file)
{
    int kept = require(fcntl(file, F_DUPFD, FIRST_RESERVED_FD), "move a descriptor");

    close(file);
    return kept;
}

static void move_ring_to_reserved_fd(struct io_uring *which)
{
    which->ring_fd = which->enter_ring_fd = move_to_reserved_fd(which->ring_fd);
}

static void close_files(unsigned first, unsigned last)
{
    require(syscall(SYS_close_range, first, last, 0), "close its files");
}

static void notify_supervisor(void)
{
    (void)!write(supervisor_pipe, "", 1);
}

static int32_t perform(const struct rm_call *call)
{
    switch (call->number) {
    case RM_CALL_FCHMODAT:
    case RM_CALL_FCHOWNAT:
    case RM_CALL_UTIMENSAT:
        return attribute_broker_request(broker_channel, call);
    case RM_CALL_UNIX_CONNECT:
    case RM_CALL_UNIX_LISTEN:
        return has_unix_sockets ? socket_broker_request(broker_channel, call) : -EACCES;
    case RM_CALL_SOCKET:
        return has_unix_sockets && call->arguments[0] == AF_UNIX ? socket_broker_stand_in(call)
                                                                 : call_perform(call);
    case RM_CALL_END:
        close_files(0, FIRST_RESERVED_FD - 1);
        notify_supervisor();
        rings_cancel_input(&ring);
        return 0;
    default:
        return call_perform(call);
    }
}

static void prepare_rings(const struct settings *settings, int device)
{
    int calls[2];

    require(pipe(calls), "make a pipe for calls");
    rings_create(&ring, settings, device, calls[1]);
    move_ring_to_reserved_fd(&ring);
    require_status(call_server_init(&server), "create a ring for replies");
    move_ring_to_reserved_fd(&server.ring);
    server.perform = perform;
    server.calls = move_to_reserved_fd(calls[0]);
    server.enclave_ring = ring.ring_fd;
    require_status(call_server_start(&server), "start serving calls");
}

void io_process_run(const struct sandbox *sandbox, const struct program *program, int notify_fd,
                    int broker)
{
    static const struct rlimit below_reserved = {FIRST_RESERVED_FD, FIRST_RESERVED_FD};
    const struct settings *settings = sandbox->settings;

    close_files(FIRST_RESERVED_FD, ~0U);

    int device = move_to_reserved_fd(module_open(settings));

    kexec_disable();
    supervisor_pipe = move_to_reserved_fd(notify_fd);
    broker_channel = move_to_reserved_fd(broker);
    has_unix_sockets = may_use_unix_sockets(settings);
    module_map_program(program);
    sandbox_enter(sandbox);
    call_sandbox_allows = access_is_granted;
    prepare_rings(settings, device);
    close_files(STREAMS, FIRST_RESERVED_FD - 1);
    require(setrlimit(RLIMIT_NOFILE, &below_reserved), "limit its files");
    /* This waits for every core, so it must come before the enclave starts to spin on one. */
    syscall_filter_apply(settings);
    module_attach(device, &ring, settings);
    rings_enable(&ring);
    notify_supervisor();
    module_finish_writes(device, &ring);
    module_wake_on_demand(device, &ring, settings->takes_updates);
    usleep(GRACE_US);
    _exit(EXIT_ENCLAVE_RESTARTED);
}
