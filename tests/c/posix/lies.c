/* Answers that can't be true, and proxies that are replaced. */
#include <dirent.h>
#include <limits.h>
#include <sys/un.h>

#include "../../../sdk/posix/layer/core/read_queue.h"
#include "layer.h"

static struct sockaddr_in address;

CASE(impossible_lengths)
{
    int fd = open_file("file", O_RDWR | O_CREAT);
    char *exact = malloc(10);

    LIE(RM_OP_READ, .result = 11);
    CHECK_EQUAL(rm_sys_read(fd, exact, 10), -EPROTO);
    LIE(RM_OP_READ, .result = INT32_MIN);
    CHECK_EQUAL(rm_sys_pread64(fd, exact, 10, 5), -EPROTO);
    LIE(RM_OP_WRITE, .result = 4);
    PUT(fd, "abc");
    CHECK_EQUAL(rm_sys_fsync(fd), -EPROTO);
    LIE(RM_OP_FSYNC, .result = 1);
    CHECK_EQUAL(rm_sys_fsync(fd), -EPROTO);
    LIE(.call = RM_CALL_LSEEK, .argument = 3, FORGE(int64_t, -5));
    CHECK_EQUAL(rm_sys_lseek(fd, 0, SEEK_END), -EPROTO);
    LIE(.call = RM_CALL_GETGROUPS, .result = 3);
    CHECK_EQUAL(rm_sys_getgroups(2, (gid_t *)exact), -EPROTO);
    LIE(.call = RM_CALL_PIPE2, FORGE(int, -1));
    CHECK_EQUAL(rm_sys_pipe2((int *)exact, 0), -EPROTO);
    free(exact);
}

CASE(impossible_paths_and_names)
{
    char path[PATH_MAX];
    struct utsname names;

    CHECK_EQUAL(symlink("target", "link"), 0);
    CHECK_EQUAL(rm_sys_readlinkat(AT_FDCWD, "link", path, 10), 6);
    LIE(.call = RM_CALL_READLINKAT, .result = 11);
    CHECK_EQUAL(rm_sys_readlinkat(AT_FDCWD, "link", path, 10), -EPROTO);
    LIE(.call = RM_CALL_READLINKAT, .argument = 2, .at = 3, FORGE(char, 0));
    CHECK_EQUAL(rm_sys_readlinkat(AT_FDCWD, "link", path, 10), -EPROTO);
    LIE(.call = RM_CALL_GETCWD, .result = 3);
    CHECK_EQUAL(rm_sys_getcwd(path, sizeof path), -EPROTO);

    memset(&names, 'x', sizeof names);
    LIE(.call = RM_CALL_UNAME, .bytes = &names, .size = sizeof names);
    CHECK_EQUAL(rm_sys_uname(&names), 0);
    CHECK_EQUAL(strlen(names.sysname), sizeof names.sysname - 1);
    CHECK_EQUAL(strlen(names.domainname), sizeof names.domainname - 1);
}

static long list_with(int32_t size, uint16_t length, const char *name)
{
    static int folder;
    char forged[400] = {0};
    char *entries = malloc(sizeof forged);

    folder = folder ? folder : open_file(".", O_DIRECTORY);
    memcpy(forged + offsetof(struct dirent, d_reclen), &length, sizeof length);
    memcpy(forged + offsetof(struct dirent, d_name), name, strlen(name) + 1);
    LIE(.call = RM_CALL_GETDENTS64, .result = size, .argument = 1, .bytes = forged,
        .size = sizeof forged);
    long result = rm_sys_getdents64(folder, entries, sizeof forged);

    free(entries);
    return result;
}

CASE(impossible_directory_entries)
{
    char long_name[NAME_MAX + 2] = {0};

    memset(long_name, 'n', NAME_MAX + 1);
    CHECK_EQUAL(list_with(24, 24, "fine"), 24);
    CHECK_EQUAL(list_with(280, 280, long_name + 1), 280);
    CHECK_EQUAL(list_with(280, 280, long_name), -EPROTO);
    CHECK_EQUAL(list_with(408, 408, "past"), -EPROTO);
    CHECK_EQUAL(list_with(24, 0, "loop"), -EPROTO);
    CHECK_EQUAL(list_with(24, 32, "over"), -EPROTO);
    CHECK_EQUAL(list_with(25, 25, "odd"), -EPROTO);
    CHECK_EQUAL(list_with(400, 392, "tail"), -EPROTO);
    CHECK_EQUAL(list_with(24, 24, "endless"), -EPROTO);
    CHECK_EQUAL(list_with(24, 24, ""), -EPROTO);
    CHECK_EQUAL(list_with(24, 24, "../x"), -EPROTO);
}

#define STAT_WITH(field, type, value)                                                              \
    (LIE(RM_OP_STATX, .argument = 1, .at = offsetof(struct statx, field), FORGE(type, value)),     \
     rm_sys_newfstatat(AT_FDCWD, ".", &(struct stat){0}, 0))

CASE(impossible_attributes)
{
    CHECK_EQUAL(STAT_WITH(stx_size, int64_t, INT64_MAX), 0);
    CHECK_EQUAL(STAT_WITH(stx_size, int64_t, -1), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_blocks, int64_t, -1), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_blksize, uint32_t, 0), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_blksize, uint32_t, 1U << 31), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_atime.tv_nsec, uint32_t, 1000 * MS), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_mtime.tv_nsec, uint32_t, 1000 * MS), -EPROTO);
    CHECK_EQUAL(STAT_WITH(stx_ctime.tv_nsec, uint32_t, 1000 * MS), -EPROTO);
}

#define NAME_LENGTH offsetof(struct message_header, message.msg_namelen)
#define MESSAGE     ((long)offsetof(struct message_header, message))

/* A program that replies with the length that it was given would send Linux what lies beyond. */
CASE(impossible_addresses)
{
    static const socklen_t lengths[] = {UINT32_MAX, sizeof(struct sockaddr_storage), 17, 4};
    struct sockaddr_in port, peer;
    int datagrams = our_socket(SOCK_DGRAM, &address), listener = our_socket(SOCK_STREAM, &port);
    int theirs = connect_to(&address, SOCK_DGRAM), option;
    socklen_t size = sizeof peer;

    CHECK_EQUAL(rm_sys_listen(listener, 1), 0);
    note_resources();
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        CHECK_EQUAL(write(theirs, "x", 1), 1);
        LIE(RM_OP_RECVMSG, .at = (long)NAME_LENGTH - MESSAGE, FORGE(socklen_t, lengths[i]));
        CHECK_EQUAL(rm_sys_recvfrom(datagrams, plenty, 1, 0, &peer, &size), -EPROTO);
        close(connect_to(&port, SOCK_STREAM));
        LIE(RM_OP_ACCEPT, .at = NAME_LENGTH, FORGE(socklen_t, lengths[i]));
        CHECK_EQUAL(rm_sys_accept(listener, &peer, &size), -EPROTO);
        LIE(.call = RM_CALL_GETSOCKNAME, .argument = 2, FORGE(socklen_t, lengths[i]));
        CHECK_EQUAL(rm_sys_getsockname(listener, &peer, &size), -EPROTO);
    }
    LIE(.call = RM_CALL_GETSOCKNAME, .argument = 1, FORGE(sa_family_t, AF_INET6));
    CHECK_EQUAL(rm_sys_getsockname(listener, &peer, &size), -EPROTO);
    CHECK_EQUAL(size, sizeof peer);
    size = sizeof option;
    LIE(.call = RM_CALL_GETSOCKOPT, .argument = 4, FORGE(socklen_t, 5));
    CHECK_EQUAL(rm_sys_getsockopt(listener, SOL_SOCKET, SO_TYPE, &option, &size), -EPROTO);
    check_nothing_has_leaked();
}

CASE(a_local_address_fits_its_structure)
{
    struct sockaddr_un local;
    socklen_t size = sizeof local;
    int ends[2];

    CHECK_EQUAL(rm_sys_socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    PUT(ends[0], "x");
    CHECK_EQUAL(rm_sys_recvfrom(ends[1], plenty, 1, 0, &local, &size), 1);
    CHECK_EQUAL(size, 0);
    CHECK_EQUAL(rm_sys_getpeername(ends[0], &local, &size), 0);
    CHECK_EQUAL(size, sizeof local.sun_family);
    LIE(.call = RM_CALL_GETPEERNAME, .argument = 2, FORGE(socklen_t, sizeof local + 1));
    CHECK_EQUAL(rm_sys_getpeername(ends[0], &local, &size), -EPROTO);
}

CASE(an_impossible_datagram_fills_only_its_buffer)
{
    int fd = our_socket(SOCK_DGRAM, &address);
    char *exact = malloc(10);

    CHECK_EQUAL(write(connect_to(&address, SOCK_DGRAM), "x", 1), 1);
    LIE(RM_OP_RECVMSG, .result = INT32_MAX);
    CHECK_EQUAL(rm_sys_read(fd, exact, 10), 10);
    free(exact);
}

CASE(files_of_an_earlier_proxy_reach_none_of_the_new_ones)
{
    int file = open_file("file", O_RDWR | O_CREAT), listener = our_socket(SOCK_STREAM, &address);

    CHECK_EQUAL(rm_sys_listen(listener, 1), 0);
    connect_to(&address, SOCK_STREAM);
    CHECK_EQUAL(events_of(listener, POLLIN), POLLIN);
    PUT(file, "x");
    CHECK_EQUAL(rm_sys_fsync(file), 0);
    pretend_new_proxy();
    note_resources();
    CHECK_EQUAL(rm_sys_write(file, "x", 1), -EIO);
    CHECK_EQUAL(rm_sys_pread64(file, plenty, 1, 0), -EIO);
    CHECK_EQUAL(rm_sys_ftruncate(file, 0), -EIO);
    CHECK_EQUAL(rm_sys_accept(listener, NULL, NULL), -EIO);
    CHECK_EQUAL(rm_sys_close(listener), 0);
    CHECK_EQUAL(rm_sys_close(file), -EIO);
    CHECK_EQUAL(rm_sys_faccessat(AT_FDCWD, ".", F_OK), 0);
    /* Nor is any of their numbers closed. */
    check_nothing_has_leaked();
}

CASE(a_file_that_a_proxy_opened_as_it_died_is_not_taken)
{
    LIE(RM_OP_OPENAT, .replaces_proxy = true);
    CHECK_EQUAL(rm_sys_openat(AT_FDCWD, ".", O_RDONLY, 0), -ECONNRESET);
}

CASE(a_standard_stream_outlives_its_proxy)
{
    CHECK_EQUAL(dup2(open("out", O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO), 1);
    LIE(RM_OP_STATX, .result = -ECONNRESET);
    PUT(STDOUT_FILENO, "a");
    CHECK_EQUAL(rm_sys_fsync(STDOUT_FILENO), 0);
    LIE(RM_OP_WRITE, .result = -ECONNRESET);
    PUT(STDOUT_FILENO, "b");
    CHECK_EQUAL(rm_sys_fsync(STDOUT_FILENO), 0);
    /* The first "b" did arrive, but nobody could say so. */
    CHECK_EQUAL(size_of("out"), 3);
}
