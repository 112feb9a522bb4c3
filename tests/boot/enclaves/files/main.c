/* Uses every kind of request. Its period is long, so each one finds Linux's poller asleep. */
#include <string.h>

#include "../common.h"

#define SIZE (64UL * 4096)

static char pattern(size_t i)
{
    return (char)(i * 7 + i / 4096);
}

int main(void)
{
    char private_text[] = "private";
    int early = rm_submit_close(-1, 0);
    int too_much = share(2 * SIZE).result;
    char *memory = share(SIZE).memory;
    size_t wrong = 0;

    memcpy(memory, "/tmp/missing", sizeof "/tmp/missing");
    int missing = finish(rm_submit_open(memory, RM_O_RDONLY, 0, 0));

    memcpy(memory, "/tmp/data", sizeof "/tmp/data");
    int fd = finish(rm_submit_open(memory, RM_O_RDWR | RM_O_CREAT | RM_O_TRUNC, 0600, 0));

    for (size_t i = 0; i < SIZE; i++)
        memory[i] = pattern(i);
    int written = finish(rm_submit_write(fd, memory, SIZE, 0, 0));

    memset(memory, 0, SIZE);
    int read = finish(rm_submit_read(fd, memory, SIZE - 5000, 5000, 0));

    for (size_t i = 0; i < SIZE - 5000; i++)
        wrong += memory[i] != pattern(i + 5000);
    int unshared = rm_submit_write(fd, private_text, sizeof private_text, 0, 0);
    int closed = finish(rm_submit_close(fd, 0));

    rm_printf("files: early=%d too_much=%d missing=%d written=%d read=%d wrong=%zu unshared=%d "
              "closed=%d\n",
              early, too_much, missing, written, read, wrong, unshared, closed);
    return 0;
}
