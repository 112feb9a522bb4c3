/* Lets its child print for a while, and then reads the memory that it gave to it. */
#include "../common.h"

int main(void)
{
    void *first_page;

    rm_memory_map(RM_PAGE_SIZE, &first_page);
    *(volatile char *)first_page = 1;
    rm_memory_unmap(first_page, RM_PAGE_SIZE);
    rm_spawn("orphan");
    while (!rm_proxy_number())
        rm_wait_period();
    wait_periods(25);
    int unmap = rm_memory_unmap(first_page, RM_PAGE_SIZE);
    int protect = rm_memory_protect(first_page, RM_PAGE_SIZE, RM_ACCESS_READ);

    say("prying: now=%lu page=%lu unmap=%d protect=%d\n", rm_now_ns(), (uintptr_t)first_page, unmap,
        protect);
    return *(volatile char *)first_page;
}
