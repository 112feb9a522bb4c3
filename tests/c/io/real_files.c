#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "real.h"

CASE(a_file_is_written_and_read)
{
    int fd = create("file");
    char *text = shared_text("hello world"), *back = shared(64), seen[64];

    CHECK_EQUAL(RUN(write, fd, text, 5, RM_CURRENT_OFFSET), 5);
    CHECK_EQUAL(RUN(write, fd, text + 5, 6, RM_CURRENT_OFFSET), 6);
    CHECK_EQUAL(RUN(write, fd, text, 1, 6), 1);
    CHECK_EQUAL(RUN(fsync, fd, RM_FSYNC_DATASYNC), 0);
    CHECK_EQUAL(pread(fd, seen, sizeof seen, 0), 11);
    CHECK_TEXT(seen, "hello horld");
    CHECK_EQUAL(RUN(read, fd, back, 64, 4), 7);
    CHECK_TEXT(back, "o horld");
    CHECK_EQUAL(RUN(read, fd, NULL, 0, 0), 0);
    CHECK_EQUAL(RUN(close, fd), 0);
    CHECK_EQUAL(RUN(read, fd, back, 64, 0), -RM_EBADF);
    check_nothing_is_held();
}

CASE(iovecs_are_translated)
{
    int fd = create("file");
    char *letters = shared_text("abcdefgh"), *back = shared(RM_MAX_IOVECS), private[4];
    struct rm_iovec out[] = {{letters + 4, 4}, {NULL, 0}, {shared_text("--"), 2}, {letters, 3}};
    struct rm_iovec in[RM_MAX_IOVECS + 1];

    for (size_t i = 0; i < RM_MAX_IOVECS; i++)
        in[i] = (struct rm_iovec){back + (RM_MAX_IOVECS - 1 - i), 1};
    CHECK_EQUAL(RUN(writev, fd, out, 4, 1), 9);
    CHECK_EQUAL(RUN(readv, fd, in, RM_MAX_IOVECS, 1), 9);
    CHECK_TEXT(back + RM_MAX_IOVECS - 9, "cba--hgfe");
    CHECK(out[0].iov_base == letters + 4);
    CHECK_EQUAL(RUN(readv, fd, in, RM_MAX_IOVECS + 1, 0), -RM_EINVAL);
    in[1].iov_base = private;
    CHECK_EQUAL(RUN(readv, fd, in, 2, 0), -RM_EFAULT);
}

static struct rm_statx status_of(const char *path, int flags)
{
    struct rm_statx status;

    CHECK_EQUAL(RUN(statx, RM_AT_FDCWD, path, flags, RM_STATX_BASIC_STATS, &status), 0);
    return status;
}

CASE(names_are_made_and_removed)
{
    struct stat truth;

    CHECK_EQUAL(RUN(mkdirat, RM_AT_FDCWD, "folder", 0700), 0);
    int folder = RUN(openat, RM_AT_FDCWD, shared_text("folder"), RM_O_DIRECTORY, 0);
    int fd = create("old");

    CHECK_EQUAL(RUN(fallocate, fd, 0, 1000, 9000), 0);
    CHECK_EQUAL(status_of("old", 0).stx_size, 10000);
    CHECK_EQUAL(RUN(ftruncate, fd, 123), 0);
    CHECK_EQUAL(RUN(renameat, RM_AT_FDCWD, "old", folder, "new", 0), 0);
    CHECK_EQUAL(RUN(linkat, folder, "new", RM_AT_FDCWD, "hard", 0), 0);
    CHECK_EQUAL(RUN(symlinkat, "new", folder, "soft"), 0);
    CHECK_EQUAL(RUN(renameat, folder, "soft", folder, "new", RM_RENAME_NOREPLACE), -RM_EEXIST);

    struct rm_statx status = status_of("folder/soft", 0);

    CHECK_EQUAL(stat("hard", &truth), 0);
    CHECK(status.stx_ino == truth.st_ino && status.stx_mtime.tv_nsec == truth.st_mtim.tv_nsec);
    CHECK(status.stx_size == 123 && status.stx_nlink == 2);
    CHECK_EQUAL(status.stx_mode, RM_S_IFREG | 0600);
    CHECK_EQUAL(status_of("folder/soft", RM_AT_SYMLINK_NOFOLLOW).stx_mode & RM_S_IFMT, RM_S_IFLNK);
    CHECK_EQUAL(RUN(unlinkat, folder, "soft", 0), 0);
    CHECK_EQUAL(RUN(unlinkat, RM_AT_FDCWD, "folder", RM_AT_REMOVEDIR), -RM_ENOTEMPTY);
    CHECK_EQUAL(RUN(unlinkat, folder, "new", 0), 0);
    CHECK_EQUAL(RUN(unlinkat, RM_AT_FDCWD, "folder", RM_AT_REMOVEDIR), 0);
    CHECK_EQUAL(RUN(statx, RM_AT_FDCWD, "folder", 0, 0, &status), -RM_ENOENT);
}

CASE(a_path_may_be_as_long_as_linux_allows)
{
    static char path[RM_PATH_MAX + 1] = ".";

    memset(path + 1, '/', RM_PATH_MAX - 2);
    CHECK_EQUAL(status_of(path, 0).stx_mode & RM_S_IFMT, RM_S_IFDIR);
    path[RM_PATH_MAX - 1] = '/';
    CHECK_EQUAL(RUN(openat, RM_AT_FDCWD, path, 0, 0), -RM_ENAMETOOLONG);
}

CASE(a_pipe_is_polled_and_ends)
{
    int ends[2], results[2];
    char *text = shared_text("abc"), *back = shared(8);

    CHECK_EQUAL(RUN(pipe, ends), 0);
    PREPARE(0, poll, ends[0], RM_POLLIN);
    check_quiet();
    PREPARE(1, write, ends[1], text, 3, RM_CURRENT_OFFSET);
    gather(results, 2);
    CHECK(results[0] == RM_POLLIN && results[1] == 3);
    CHECK_EQUAL(RUN(read, ends[0], back, 8, RM_CURRENT_OFFSET), 3);
    CHECK_TEXT(back, "abc");
    CHECK_EQUAL(RUN(close, ends[0]), 0);
    while (RUN(write, ends[1], text, 1, RM_CURRENT_OFFSET) != -RM_EPIPE)
        rm_wait_period();
}

CASE(a_chain_runs_in_order_and_stops_at_a_failure)
{
    int results[3];

    rm_link(PREPARE(0, mkdirat, RM_AT_FDCWD, "a", 0700));
    rm_link(PREPARE(1, mkdirat, RM_AT_FDCWD, "a/b", 0700));
    rm_link(PREPARE(2, socket, RM_AF_INET, RM_SOCK_DGRAM, 0));
    gather(results, 3);
    CHECK(results[0] == 0 && results[1] == 0 && results[2] > 0);

    rm_link(PREPARE(0, close, 999));
    rm_link(PREPARE(1, mkdirat, RM_AT_FDCWD, "never", 0700));
    PREPARE(2, socket, RM_AF_INET, RM_SOCK_DGRAM, 0);
    gather(results, 3);
    CHECK(results[0] == -RM_EBADF && results[1] == -RM_ECANCELED && results[2] == -RM_ECANCELED);

    rm_link(PREPARE(0, mkdirat, RM_AT_FDCWD, "never", 0700));
    PREPARE(1, write, 1, "private", 7, 0);
    PREPARE(2, nop);
    gather(results, 3);
    CHECK(results[0] == -RM_ECANCELED && results[1] == -RM_EFAULT && results[2] == 0);
    CHECK_EQUAL(access("never", F_OK), -1);
    check_quiet();
}

CASE(a_chain_that_linux_could_not_follow_is_refused)
{
    int results[RM_MAX_CHAIN + 1], ends[2];

    for (int length = RM_MAX_CHAIN; length <= RM_MAX_CHAIN + 1; length++) {
        for (int i = 0; i < length; i++)
            rm_link(PREPARE(i, nop));
        gather(results, length);
        CHECK_EQUAL(results[RM_MAX_CHAIN - 1], length == RM_MAX_CHAIN ? 0 : -RM_EINVAL);
    }
    rm_link(PREPARE(0, pipe, ends));
    PREPARE(1, nop);
    gather(results, 2);
    CHECK(results[0] == -RM_EINVAL && results[1] == -RM_ECANCELED);
}

CASE(every_entry_can_be_blocked_and_then_cancelled)
{
    int ends[2];
    char *buffer = shared(1);

    CHECK_EQUAL(pipe(ends), 0);
    for (int i = 0; i < RM_MAX_ENTRIES; i++)
        PREPARE(i ? 7 : 8, read, ends[0], buffer, 1, RM_CURRENT_OFFSET);
    CHECK(!rm_get_entry());
    check_quiet();
    CHECK_EQUAL(rm_cancel(6), -RM_ENOENT);
    CHECK_EQUAL(rm_cancel(7), RM_MAX_ENTRIES - 1);
    for (int i = 1; i < RM_MAX_ENTRIES; i++)
        CHECK_EQUAL(next_outcome().result, -RM_ECANCELED);
    CHECK_EQUAL(write(ends[1], "x", 1), 1);

    struct rm_outcome spared = next_outcome();

    CHECK(spared.user_data == 8 && spared.result == 1);
    check_nothing_is_held();
}

CASE(the_small_calls_work_beside_entries)
{
    struct rm_completion done;
    int fd = create("file");

    CHECK_EQUAL(rm_submit_share(RM_PAGE_SIZE, 5), 0);
    check_quiet();
    while (rm_next_completion(&done) != 0)
        rm_wait_period();
    memcpy(done.memory, "page", 4);

    PREPARE(9, write, fd, done.memory, 4, 0);
    CHECK_EQUAL(rm_submit(), 0);
    CHECK_EQUAL(rm_submit_read(fd, shared(4), 4, 0, 0), -RM_EFAULT);
    CHECK_EQUAL(rm_submit_share(128 * MIB, 6), 0);
    while (rm_next_completion(&done) != 0)
        rm_wait_period();
    CHECK(done.user_data == 6 && done.result == -RM_EDQUOT);
    CHECK_EQUAL(next_outcome().result, 4);
}

CASE(the_small_calls_refuse_a_closed_arena)
{
    int fd = create("file"), arena;

    while ((arena = rm_arena_open(RM_PAGE_SIZE)) < 0)
        rm_wait_period();
    void *buffer = rm_arena_push(arena, 4);

    CHECK_EQUAL(rm_arena_close(arena), 0);
    CHECK_EQUAL(rm_submit_read(fd, buffer, 4, 0, 0), -RM_EFAULT);
}

CASE(with_0_shared_everything_fails)
{
    CHECK_EQUAL(RUN(nop), -RM_ENODEV);
    CHECK_EQUAL(RUN(openat, RM_AT_FDCWD, "file", 0, 0), -RM_ENODEV);
    CHECK_EQUAL(await(rm_promise_arena(1)), -RM_ENODEV);
    CHECK_EQUAL(await(rm_promise_write(1, "x", 1, 0)), -RM_ENODEV);
}
