#include "life.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attributes.h"
#include "call_server.h"
#include "calls.h"
#include "kexec.h"
#include "module.h"
#include "require.h"
#include "rings.h"
#include "syscall_filter.h"

/* For the requests that an enclave had submitted when it faulted. */
#define GRACE_US 100000

/* The enclave's descriptors are below this one, and the proxy's own start here. */
#define FIRST_KEPT DEVICE_FILE

static struct io_uring ring;
static struct call_server server;
static int news_for_keeper, clerk_channel;

static int keep(int file)
{
    int kept = require(fcntl(file, F_DUPFD, FIRST_KEPT), "set a file aside");

    close(file);
    return kept;
}

static void keep_ring(struct io_uring *which)
{
    which->ring_fd = which->enter_ring_fd = keep(which->ring_fd);
}

static void close_files(unsigned first, unsigned last)
{
    require(syscall(SYS_close_range, first, last, 0), "close its files");
}

static void tell_keeper(void)
{
    (void)!write(news_for_keeper, "", 1);
}

static int32_t perform(const struct rm_call *call)
{
    switch (call->number) {
    case RM_CALL_FCHMODAT:
    case RM_CALL_FCHOWNAT:
    case RM_CALL_UTIMENSAT:
        return attributes_change(clerk_channel, call);
    case RM_CALL_END:
        close_files(0, FIRST_KEPT - 1);
        tell_keeper();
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
    keep_ring(&ring);
    require_status(call_server_init(&server), "create a ring for answers");
    keep_ring(&server.ring);
    server.perform = perform;
    server.calls = keep(calls[0]);
    server.enclave_ring = ring.ring_fd;
    require_status(call_server_start(&server), "start serving calls");
}

void life_serve(const struct sandbox *sandbox, int news, int clerk)
{
    static const struct rlimit below_the_kept = {FIRST_KEPT, FIRST_KEPT};
    const struct settings *settings = sandbox->settings;

    close_files(FIRST_KEPT, ~0U);

    int device = keep(module_open(settings->operations & MAY_INSPECT));

    kexec_forbid();
    news_for_keeper = keep(news);
    clerk_channel = keep(clerk);
    module_map_program(settings->enclave);
    sandbox_enter(sandbox);
    prepare_rings(settings, device);
    close_files(STREAMS, FIRST_KEPT - 1);
    require(setrlimit(RLIMIT_NOFILE, &below_the_kept), "limit its files");
    /* This waits for every core, so it must come before the enclave starts to spin on one. */
    syscall_filter_apply(settings);
    module_attach(device, &ring, settings->enclave);
    rings_enable(&ring);
    tell_keeper();
    module_wake_on_demand(device, &ring);
    usleep(GRACE_US);
    _exit(LIFE_OVER);
}
