#include "alloc.h"

#include "../call/wait.h"
#include "../core/read_queue.h"
#include "../core/write_queue.h"

static bool reclaim_memory(void)
{
    /* This comes first, since the blocks that it frees may go to the cache. */
    bool had_readahead = invalidate_readahead(NULL);

    return requests_shrink_cache() || had_readahead;
}

static bool will_free_memory(void)
{
    return requests_will_be_freed() || !all_writes_are_done();
}

int request_await(size_t minimum, size_t preferred, struct file *file, struct request **request)
{
    for (;;) {
        int status = request_try_alloc(preferred, file, request);

        if (status != -ENOBUFS && status != -EAGAIN)
            return status;
        if (status == -ENOBUFS && preferred / 2 >= larger(minimum, SMALL_BLOCK)) {
            preferred /= 2;
            continue;
        }
        if (status == -ENOBUFS && reclaim_memory())
            continue;
        if (status == -ENOBUFS && !will_free_memory())
            return status;
        if ((status = wait_step()) < 0)
            return status;
    }
}
