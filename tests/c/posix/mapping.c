/* A private mapping of a file, held against Linux's own. */
#include <sys/mman.h>

#include "layer.h"

#define PAGE (4 * KIB)
#define SIZE (70 * PAGE + 100)

static long map(size_t size, int flags, int fd, off_t offset)
{
    return rm_sys_mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset);
}

static int filled_file(int flags)
{
    int fd = open_file("file", O_CREAT | O_RDWR);

    for (size_t i = 0; i < SIZE; i++)
        plenty[i] = (char)(1 + i % 251);
    CHECK_EQUAL(rm_sys_write(fd, plenty, SIZE), SIZE);
    return open_file("file", flags);
}

CASE(with_64_shared_a_private_mapping_has_what_linuxs_has)
{
    int fd = filled_file(O_RDONLY | O_NONBLOCK), theirs = open("file", O_RDONLY);

    for (step = 0; step < 50; step++) {
        off_t offset = (off_t)(random_below(71) * PAGE);
        size_t size = step % 2 ? SIZE - offset : 1 + random_below(SIZE - offset);
        long pages = map(size, MAP_PRIVATE, fd, offset);
        char *expected = mmap(NULL, size, PROT_READ, MAP_PRIVATE, theirs, offset);

        CHECK(pages > 0);
        CHECK_EQUAL(rm_sys_madvise((void *)pages, size, MADV_DONTNEED), 0);
        SAME(memcmp((void *)pages, expected, RM_WHOLE_PAGES(size)), 0);
        memset((void *)pages, 0, size);
        CHECK_EQUAL(rm_sys_munmap((void *)pages, size), 0);
    }
    CHECK_EQUAL(rm_sys_lseek(fd, 0, SEEK_CUR), 0);
}

CASE(pages_that_were_a_files_are_ordinary_once_unmapped)
{
    char *pages = (char *)map(3 * PAGE, MAP_PRIVATE, filled_file(O_RDONLY), 0);

    CHECK_EQUAL(rm_sys_munmap(pages + PAGE, PAGE), 0);
    CHECK_EQUAL(rm_sys_madvise(pages + 2 * PAGE, PAGE, MADV_DONTNEED), 0);
    CHECK_EQUAL(pages[2 * PAGE], plenty[2 * PAGE]);
    CHECK_EQUAL(rm_sys_mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE), -ENOMEM);
    CHECK_EQUAL(rm_sys_munmap(pages, PAGE) | rm_sys_munmap(pages + 2 * PAGE, PAGE), 0);

    pages = (char *)map(3 * PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = 1;
    CHECK_EQUAL(rm_sys_madvise(pages, 3 * PAGE, MADV_DONTNEED), 0);
    CHECK_EQUAL(pages[0], 0);
}

CASE(a_mapping_that_cant_be_a_copy_is_refused)
{
    int fd = filled_file(O_RDWR), theirs;

    CHECK_EQUAL(map(PAGE, MAP_SHARED, fd, 0), -ENODEV);
    CHECK_EQUAL(map(PAGE, MAP_PRIVATE, fd, 1), -EINVAL);
    CHECK_EQUAL(map(PAGE, MAP_PRIVATE, 40, 0), -EBADF);
    CHECK_EQUAL(map(PAGE, MAP_PRIVATE, open_file("file", O_WRONLY), 0), -EACCES);
    CHECK_EQUAL(map(PAGE, MAP_PRIVATE, open_fifo("fifo", O_RDONLY, &theirs), 0), -ENODEV);
    CHECK_EQUAL(rm_sys_fsync(fd), 0);
    LIE(RM_OP_READ, .result = -EIO);
    CHECK_EQUAL(map(PAGE, MAP_PRIVATE, fd, 0), -EIO);
}
