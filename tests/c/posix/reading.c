/* Read-ahead, and what it must not hide. */
#include <limits.h>
#include <sys/file.h>

#include "layer.h"

static int theirs;

static void make_file(size_t pages)
{
    theirs = open("file", O_WRONLY | O_CREAT, 0600);
    CHECK_EQUAL(write(theirs, plenty, pages * PIPE_BUF), pages * PIPE_BUF);
}

/* Reads three pages, and lets what is then read ahead land. */
static int reader(void)
{
    int fd = open_file("file", O_RDONLY);

    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(rm_sys_read(fd, plenty, PIPE_BUF), PIPE_BUF);
    for (int i = 0; i < 10; i++)
        rm_wait_period();
    return fd;
}

CASE(a_file_that_has_grown_has_not_ended)
{
    make_file(3);
    int fd = reader();

    CHECK_EQUAL(write(theirs, "more", 4), 4);
    EXPECT(fd, "more");
}

CASE(a_lock_shows_what_its_last_holder_wrote)
{
    make_file(5);
    int fd = reader();

    CHECK_EQUAL(pwrite(theirs, "new", 3, 3L * PIPE_BUF), 3);
    CHECK_EQUAL(rm_sys_flock(fd, LOCK_SH), 0);
    CHECK_EQUAL(rm_sys_read(fd, plenty, 3), 3);
    CHECK_TEXT(plenty, "new");
}

CASE(a_change_shows_after_a_sleep_a_call_or_a_while)
{
    make_file(5);
    for (char way = 1; way <= 3; way++) {
        int fd = reader();

        CHECK_EQUAL(pwrite(theirs, &way, 1, 3L * PIPE_BUF), 1);
        if (way == 1)
            rm_sys_nanosleep(&(struct timespec){0, 1}, NULL);
        else if (way == 2)
            rm_sys_faccessat(AT_FDCWD, ".", F_OK);
        else
            usleep(110000);
        CHECK_EQUAL(rm_sys_read(fd, plenty, 1), 1);
        CHECK_EQUAL(plenty[0], way);
    }
}

CASE(with_32_shared_a_first_read_is_whole_when_little_is_free)
{
    int ends[2];

    make_file(1);
    for (int i = 0; i < 17; i++) {
        CHECK_EQUAL(rm_sys_pipe2(ends, 0), 0);
        CHECK_EQUAL(HASTILY(rm_sys_read(ends[0], plenty, 1)), -ETIMEDOUT);
    }
    CHECK_EQUAL(rm_sys_read(open_file("file", O_RDONLY), plenty, PIPE_BUF), PIPE_BUF);
}

CASE(what_poll_has_read_of_a_file_is_not_given_for_another_place)
{
    int fd = open_file("file", O_WRONLY | O_CREAT);

    PUT(fd, "abc");
    int reader = open_file("file", O_RDONLY);

    CHECK_EQUAL(events_of(reader, POLLIN), POLLIN);
    CHECK_EQUAL(rm_sys_read(reader, plenty, 1), 1);
    CHECK_EQUAL(rm_sys_lseek(reader, 0, SEEK_SET), 0);
    EXPECT(reader, "abc");
}
