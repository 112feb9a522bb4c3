/*
 * unixbench hanoi, or unixbench FOLDER BLOCK KIBIBYTES: nanoseconds for one round of that test.
 *
 * The second copies a file of that size over another, in blocks of so many bytes.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sample.h"

#define DISKS         20
#define LARGEST_BLOCK 4096
#define COPIES        2

static volatile long pegs[3] = {DISKS};

// NOLINTNEXTLINE(misc-no-recursion)
static void move(int disks, int from, int to)
{
    if (disks > 1)
        move(disks - 1, from, 3 - from - to);
    pegs[from]--;
    pegs[to]++;
    if (disks > 1)
        move(disks - 1, 3 - from - to, to);
}

static int64_t hanoi(void)
{
    int64_t start = now_ns();

    move(DISKS, 0, 2);
    require(pegs[2] == DISKS, "hanoi");
    return now_ns() - start;
}

static long block[LARGEST_BLOCK / sizeof(long)], block_size, blocks;

/* Each block starts with its number. With `from` or `to` negative, it only writes or checks. */
static void copy(int from, int to)
{
    require(from < 0 || lseek(from, 0, SEEK_SET) == 0, "seek");
    require(to < 0 || lseek(to, 0, SEEK_SET) == 0, "seek");
    for (long number = 0; number < blocks; number++) {
        if (from < 0)
            block[0] = number;
        else
            require(read(from, block, block_size) == block_size && block[0] == number, "read");
        require(to < 0 || write(to, block, block_size) == block_size, "write");
    }
}

/* Seeking to the end waits for any writes that were put off. */
static int64_t time_when_written(int file)
{
    require(lseek(file, 0, SEEK_END) == blocks * block_size, "seek");
    return now_ns();
}

static int64_t copy_files(void)
{
    int original = open("scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);
    int duplicate = open("scratch-copy", O_RDWR | O_CREAT | O_TRUNC, 0600);

    require(original >= 0 && duplicate >= 0, "open");
    copy(-1, original);
    copy(original, duplicate);

    int64_t start = time_when_written(duplicate);

    for (int round = 0; round < COPIES; round++)
        copy(original, duplicate);

    int64_t end = time_when_written(duplicate);

    copy(duplicate, -1);
    return (end - start) / COPIES;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "hanoi") == 0)
        return printf("round=%ld\n", hanoi()) < 0;
    require(argc == 4 && chdir(argv[1]) == 0, "usage");
    block_size = strtol(argv[2], NULL, 10);
    require(block_size > 0 && block_size <= LARGEST_BLOCK, "usage");
    blocks = (strtol(argv[3], NULL, 10) << 10) / block_size;
    return printf("round=%ld\n", copy_files()) < 0;
}
