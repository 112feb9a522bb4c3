/* The proxy finishes a faulted enclave's writes, here to pipes. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../../normal-world/proxy/last_writes.h"
#include "../../normal-world/proxy/rings.h"
#include "check.h"

static struct rm_ring_notes notes;
static int stalled[2], willing[2];

const volatile struct rm_ring_notes *rings_notes(const struct io_uring *ring)
{
    (void)ring;
    return &notes;
}

/* Called before each wait. The stalled pipe's reader comes back once the other has its text. */
void rings_wake_poller(const struct io_uring *ring)
{
    static char bytes[PIPE_BUF];

    (void)ring;
    if (read(willing[0], bytes, sizeof bytes) < 0)
        return;
    CHECK_EQUAL(strcmp(bytes, "why"), 0);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(read(stalled[0], bytes, sizeof bytes), PIPE_BUF);
}

static void leave(int fd, const char *text)
{
    notes.last_writes[notes.last_write_count++] =
        (struct rm_last_write){(uintptr_t)text, (uint16_t)fd, UINT64_MAX, strlen(text), 0};
}

static void a_stalled_file_holds_up_no_other_and_keeps_its_order(void)
{
    static char bytes[PIPE_BUF];
    static unsigned tail;

    CHECK_EQUAL(pipe2(stalled, O_NONBLOCK) | pipe2(willing, O_NONBLOCK), 0);
    /* With one page, poll would find no room for the second write. */
    CHECK_EQUAL(fcntl(stalled[1], F_SETPIPE_SZ, 2 * PIPE_BUF), 2 * PIPE_BUF);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(write(stalled[1], bytes, PIPE_BUF), PIPE_BUF);
    leave(stalled[1], "one ");
    leave(willing[1], "why");
    leave(stalled[1], "two");
    last_writes_finish(&(struct io_uring){.cq.ktail = &tail}, NULL, 0);
    CHECK_EQUAL(read(stalled[0], bytes, sizeof bytes), strlen("one two"));
    CHECK_EQUAL(strcmp(bytes, "one two"), 0);
}

int main(void)
{
    alarm(10);
    a_stalled_file_holds_up_no_other_and_keeps_its_order();
    return 0;
}
