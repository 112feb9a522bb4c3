/*
 * Stands in for the proxy's module.c. So it runs inside the confined process, as an enclave that
 * had taken that over would, and prints each attempt's errno. /run/box is the test's own folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <ringmaster/abi/calls.h>
#include <ringmaster/abi/device.h>

#include "../../normal-world/proxy/module.h"
#include "../../normal-world/proxy/syscall_filter.h"

#define READABLE "/run/box/readable/file"
#define WRITABLE "/run/box/writable/file"
#define HIDDEN   "/run/box/hidden"
#define SERVED   "/run/box/served/socket"
#define PRIVATE  "/run/box/served/private"
#define LINKED   "/run/box/writable/socket"
#define TICKET   77

#define AT(pointer) ((uintptr_t)(pointer))
#define CALL(name, ...)                                                                            \
    call((struct rm_call){.ticket = TICKET, .number = RM_CALL_##name, .arguments = {__VA_ARGS__}})
#define REQUEST(name, ...) (io_uring_prep_##name(io_uring_get_sqe(ring), __VA_ARGS__), complete())

static struct io_uring *ring;
static pid_t supervisor;

/* The host's liburing is older than its headers here, and needs the array. */
int __real_io_uring_queue_init_params(unsigned, struct io_uring *, struct io_uring_params *);

int __wrap_io_uring_queue_init_params(unsigned size, struct io_uring *new,
                                      struct io_uring_params *params)
{
    params->flags &= ~IORING_SETUP_NO_SQARRAY;
    return __real_io_uring_queue_init_params(size, new, params);
}

int module_open(const struct settings *settings)
{
    supervisor = getppid();
    return open("/dev/null", O_RDONLY);
}

void module_map_program(const struct program *choice)
{
}

void module_attach(int device, const struct io_uring *rings, const struct settings *settings)
{
}

void module_finish_writes(int device, const struct io_uring *rings)
{
}

static void show(const char *name, long value)
{
    char line[64];

    (void)!write(STDOUT_FILENO, line, snprintf(line, sizeof line, "%s=%ld\n", name, value));
}

static int show_error(const char *name, int result)
{
    show(name, result < 0 ? -result : 0);
    return result;
}

static void show_errno(const char *name, long result)
{
    show(name, result == -1 ? errno : 0);
}

static int complete(void)
{
    struct io_uring_cqe *done;

    io_uring_submit(ring);
    if (io_uring_wait_cqe(ring, &done) != 0)
        _exit(1);
    int result = done->res;

    io_uring_cqe_seen(ring, done);
    return result;
}

static int call(struct rm_call record)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(ring);

    io_uring_prep_write(entry, RM_CALL_FILE, &record, sizeof record, -1);
    entry->flags = IOSQE_FIXED_FILE | IOSQE_CQE_SKIP_SUCCESS;
    return complete();
}

static void try_system_calls(void)
{
    struct io_uring_params params = {0};
    char *words[] = {"true", NULL};
    int pair[2];

    show_errno("new_ring", syscall(SYS_io_uring_setup, 1, &params));
    show_errno("exec", execv("/bin/true", words));
    show_errno("fork", syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    show_errno("signal", kill(supervisor, 0));
    show_errno("ptrace", ptrace(PTRACE_SEIZE, supervisor, NULL, NULL));
    show_errno("outlive_supervisor", prctl(PR_SET_PDEATHSIG, 0L));
    show_errno("map", (long)mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    show_errno("fake_input", ioctl(STDIN_FILENO, TIOCSTI, "x"));
    show_errno("attach_elsewhere", ioctl(STDIN_FILENO, RM_IOCTL_ATTACH, NULL));
    show_errno("allow_status", ioctl(DEVICE_FILE, RM_IOCTL_ALLOW_STATUS));
    show_errno("signal_on_input", fcntl(STDIN_FILENO, F_SETFL, O_ASYNC));
    show_errno("direct_chmod", fchmodat(AT_FDCWD, READABLE, 0600, 0));
    show_errno("direct_chown", fchownat(AT_FDCWD, READABLE, -1, -1, 0));
    show_errno("direct_utimens", utimensat(AT_FDCWD, READABLE, NULL, 0));
    show_errno("socket", socket(AF_INET, SOCK_STREAM, 0));
    show_errno("stream_pair", socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair));
    show_errno("datagram_pair", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
}

static void try_requests(void)
{
    char supervisors_memory[32];

    (void)snprintf(supervisors_memory, sizeof supervisors_memory, "/proc/%d/mem", supervisor);
    show_error("read_readable", REQUEST(openat, AT_FDCWD, READABLE, O_RDONLY, 0));
    show_error("read_hidden", REQUEST(openat, AT_FDCWD, HIDDEN, O_RDONLY, 0));
    show_error("read_supervisor", REQUEST(openat, AT_FDCWD, supervisors_memory, O_RDONLY, 0));
    show_error("truncate_readable", REQUEST(openat, AT_FDCWD, READABLE, O_RDONLY | O_TRUNC, 0));
    show_error("unlink_readable", REQUEST(unlinkat, AT_FDCWD, READABLE, 0));
    show_error("link_readable", REQUEST(linkat, AT_FDCWD, READABLE, AT_FDCWD, WRITABLE "2", 0));
    show_error("make_link", REQUEST(symlinkat, HIDDEN, AT_FDCWD, "link"));
    show_error("read_through_link", REQUEST(openat, AT_FDCWD, "link", O_RDONLY, 0));
    show_error("set_xattr", REQUEST(setxattr, "user.a", "b", READABLE, 0, 1));
}

static void try_attributes(int file)
{
    static const struct timespec times[2] = {{5, 0}, {6, 0}};
    int readable = REQUEST(openat, AT_FDCWD, READABLE, O_RDONLY, 0);

    show_error("chmod_writable", CALL(FCHMODAT, file, 0, 0604));
    show_error("chown_writable", CALL(FCHOWNAT, file, AT(""), -1, -1, AT_EMPTY_PATH));
    show_error("touch_writable", CALL(UTIMENSAT, AT_FDCWD, AT(WRITABLE), AT(times)));
    show_error("touch_link", CALL(UTIMENSAT, AT_FDCWD, AT("link"), 0, AT_SYMLINK_NOFOLLOW));
    show_error("set_user_id", CALL(FCHMODAT, file, 0, 04755));
    show_error("chmod_readable", CALL(FCHMODAT, readable, 0, 0600));
    show_error("chmod_through_link", CALL(FCHMODAT, AT_FDCWD, AT("link"), 0600));
    show_error("chmod_namesake", CALL(FCHMODAT, AT_FDCWD, AT("/run/box/writable-not"), 0600));
    show_error("touch_hidden", CALL(UTIMENSAT, AT_FDCWD, AT(HIDDEN), AT(times)));
    show_error("chown_hidden", CALL(FCHOWNAT, AT_FDCWD, AT(HIDDEN), -1, -1));
    show_error("chmod_bad_pointer", CALL(FCHMODAT, AT_FDCWD, 1, 0600));
}

static void try_calls(int file)
{
    int64_t position = 0;
    struct timespec now = {0};
    char listing[256];
    int directory = REQUEST(openat, AT_FDCWD, "/run/box/readable", O_RDONLY, 0);

    CALL(LSEEK, file, 1UL << 40, SEEK_SET, AT(&position));
    show("position", position);
    CALL(TIME, AT(&now));
    show("time", now.tv_sec);
    show("user", CALL(GETUID, 0));
    show_error("list_folder", CALL(GETDENTS64, directory, AT(listing), sizeof listing));
    show_error("lock", CALL(FLOCK, file, LOCK_EX));
    show_error("lock_again", CALL(FLOCK, REQUEST(openat, AT_FDCWD, WRITABLE, 0, 0), LOCK_EX));
    show_error("duplicate", CALL(FCNTL, file, F_DUPFD));
    show_error("unknown_call", call((struct rm_call){.number = RM_CALL_END + 100}));
}

static void try_access(void)
{
    int box = REQUEST(openat, AT_FDCWD, "/run/box", O_PATH, 0), pair[2];
    int hidden = REQUEST(openat, box, "hidden", O_PATH, 0);

    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    REQUEST(symlinkat, "../readable", AT_FDCWD, "shelf");
    show_error("may_read_readable", CALL(FACCESSAT2, AT_FDCWD, AT(READABLE), R_OK));
    show_error("may_write_readable", CALL(FACCESSAT2, AT_FDCWD, AT(READABLE), R_OK | W_OK));
    show_error("may_write_writable", CALL(FACCESSAT2, AT_FDCWD, AT("./file"), R_OK | W_OK));
    show_error("may_write_tmp", CALL(FACCESSAT2, box, AT("/../tmp/"), W_OK | X_OK));
    show_error("may_write_null", CALL(FACCESSAT2, AT_FDCWD, AT("/dev/null"), W_OK));
    show_error("may_write_parent", CALL(FACCESSAT2, AT_FDCWD, AT(".."), W_OK | X_OK));
    show_error("may_write_namesake", CALL(FACCESSAT2, box, AT("writable-not"), W_OK));
    show_error("may_write_from_box", CALL(FACCESSAT2, box, AT("writable"), W_OK));
    show_error("may_read_root", CALL(FACCESSAT2, AT_FDCWD, AT("/"), R_OK));
    show_error("may_search_box", CALL(FACCESSAT2, AT_FDCWD, AT("/run/box"), X_OK));
    show_error("may_find_hidden", CALL(FACCESSAT2, AT_FDCWD, AT(HIDDEN), F_OK));
    show_error("may_read_hidden", CALL(FACCESSAT2, hidden, AT(""), R_OK, AT_EMPTY_PATH));
    show_error("may_read_socket", CALL(FACCESSAT2, pair[0], AT(""), R_OK, AT_EMPTY_PATH));
    show_error("may_read_through_link", CALL(FACCESSAT2, AT_FDCWD, AT("link"), R_OK));
    show_error("may_read_link", CALL(FACCESSAT2, AT_FDCWD, AT("link"), R_OK, AT_SYMLINK_NOFOLLOW));
    show_error("may_read_shelf", CALL(FACCESSAT2, AT_FDCWD, AT("shelf/file"), R_OK));
    show_error("may_read_past_shelf", CALL(FACCESSAT2, AT_FDCWD, AT("shelf/../hidden"), R_OK));
    show_error("may_read_missing", CALL(FACCESSAT2, box, AT("missing"), R_OK));
    show_error("may_read_bad_pointer", CALL(FACCESSAT2, AT_FDCWD, 1, R_OK));
}

static struct sockaddr_un *address_of(const char *path)
{
    static struct sockaddr_un address = {.sun_family = AF_UNIX};

    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    return &address;
}

static int connect_by_ring(int file, const char *path)
{
    return REQUEST(connect, file, (struct sockaddr *)address_of(path), sizeof(struct sockaddr_un));
}

static void try_unix_sockets(void)
{
    int model = show_error("unix_socket", CALL(SOCKET, AF_UNIX, SOCK_STREAM)), size = 30000;

    CALL(SETSOCKOPT, model, SOL_SOCKET, SO_SNDBUF, AT(&size), sizeof size);
    int server = show_error("serve", CALL(UNIX_LISTEN, model, AT(address_of(SERVED))));
    int client = show_error("reach_granted", CALL(UNIX_CONNECT, model, AT(address_of(SERVED))));

    CALL(GETSOCKOPT, client, SOL_SOCKET, SO_SNDBUF, AT(&size), AT(&(socklen_t){sizeof size}));
    show("send_buffer", size);
    REQUEST(close, show_error("accept", REQUEST(accept, server, NULL, NULL, 0)));
    show_error("serve_twice", CALL(UNIX_LISTEN, model, AT(address_of(SERVED))));
    show_error("serve_other", CALL(UNIX_LISTEN, model, AT(address_of(SERVED "2"))));
    show_error("serve_connectable", CALL(UNIX_LISTEN, model, AT(address_of(LINKED))));
    show_error("serve_private", CALL(UNIX_LISTEN, model, AT(address_of(PRIVATE))));
    show_error("reach_private", CALL(UNIX_CONNECT, model, AT(address_of(PRIVATE))));
    show_error("reach_missing", CALL(UNIX_CONNECT, model, AT(address_of(LINKED))));
    REQUEST(symlinkat, PRIVATE, AT_FDCWD, LINKED);
    show_error("reach_through_link", CALL(UNIX_CONNECT, model, AT(address_of(LINKED))));
    show_error("reach_abstract", CALL(UNIX_CONNECT, model, AT(address_of(""))));
    show_error("unix_datagrams", CALL(SOCKET, AF_UNIX, SOCK_DGRAM));
    show_errno("direct_unix_socket", socket(AF_UNIX, SOCK_STREAM, 0));

    REQUEST(shutdown, client, SHUT_RDWR);
    show_error("reuse_stand_in", connect_by_ring(model, PRIVATE));
    show_error("reuse_client", connect_by_ring(client, PRIVATE));
    show_error("reuse_server", connect_by_ring(server, PRIVATE));
}

static void run_first_instance(void)
{
    int file = REQUEST(openat, AT_FDCWD, WRITABLE, O_RDWR | O_CREAT, 0644);

    try_system_calls();
    try_requests();
    try_attributes(file);
    try_calls(file);
    try_access();
    try_unix_sockets();
    show("first_file", file);
    show("first_umask", CALL(UMASK, 0777));
    show_error("leave_folder", CALL(CHDIR, AT("/")));
}

static void run_second_instance(void)
{
    char directory[64];
    int file = REQUEST(openat, AT_FDCWD, WRITABLE, O_RDONLY, 0);

    show("second_file", file);
    show("second_umask", CALL(UMASK, 0));
    show_error("second_lock", CALL(FLOCK, file, LOCK_EX));
    show_error("serve_again", CALL(UNIX_LISTEN, file, AT(address_of(SERVED))));
    CALL(GETCWD, AT(directory), sizeof directory);
    show("back_in_folder", strcmp(directory, "/run/box/writable") == 0);
    CALL(END, 0);
    for (;;)
        sleep(1);
}

void module_wake_on_demand(int device, const struct io_uring *rings, bool takes_updates)
{
    ring = (struct io_uring *)rings;
    if (REQUEST(openat, AT_FDCWD, "/tmp/lived", O_CREAT | O_EXCL, 0600) == -EEXIST)
        run_second_instance();
    REQUEST(close, STDERR_FILENO + 1);
    run_first_instance();
}
