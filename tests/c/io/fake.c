#include "fake.h"

#include "../../../sdk/lib/dispatch.h"
#include "../../../sdk/lib/kernel.h"

const char *pool_setting;
uint64_t fake_time;
char *pool;

const char *rm_getenv(const char *name)
{
    return strcmp(name, "RINGMASTER_POOL_SIZE") == 0 ? pool_setting : NULL;
}

uint64_t rm_counter(void)
{
    return fake_time;
}

uint64_t rm_counter_hz(void)
{
    return 1000 * MS;
}

void start_linux_with(size_t quota)
{
    start_linux();
    shared_quota = quota + (RM_RING_PAGES + 1) * RM_PAGE_SIZE;
}

size_t serve_pool(void)
{
    struct rm_sqe request = take_submission();

    pool = grant(&request, request.len);
    complete(request.user_data, 0);
    CHECK_EQUAL(rm_dispatch_collect(), 1);
    return request.len;
}

void start_with_pool(void)
{
    start_linux_with(POOL_SIZE);
    CHECK_EQUAL(rm_arena_open(POOL_SIZE), -RM_EAGAIN);
    CHECK_EQUAL(serve_pool(), POOL_SIZE);
}

void *in_pool(uint64_t address)
{
    CHECK(address - PROXY_ADDRESS < POOL_SIZE);
    return pool + (address - PROXY_ADDRESS);
}
