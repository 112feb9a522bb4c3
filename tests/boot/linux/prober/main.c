/* Tries what a service's sandbox, or the guard, should allow and refuse. It prints each errno. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOTES "/var/lib/notes"
#define NOTE  NOTES "/deep/er/note"

#define TRY(name, call) printf(" %s=%d", name, (long)(call) == -1 ? errno : 0)

static int with_port(int type, int port, int (*use)(int, const struct sockaddr *, socklen_t))
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int file = socket(AF_INET, type, 0);

    return file < 0 ? -1 : use(file, (struct sockaddr *)&address, sizeof address);
}

static int bind_to(int file, const struct sockaddr *address, socklen_t size)
{
    return bind(file, address, size);
}

static int connect_to(int file, const struct sockaddr *address, socklen_t size)
{
    return connect(file, address, size);
}

static void try_sandbox(void)
{
    static char parameters[120];
    int pair[2];

    printf("allowed:");
    TRY("read", open("/srv/open", O_RDONLY));
    TRY("write", creat("/var/lib/boxed/own", 0644));
    TRY("tmp", creat("/tmp/private", 0644));
    TRY("low_port", with_port(SOCK_STREAM, 81, bind_to));
    TRY("pair", socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    TRY("run", system("/bin/true") ? -1 : 0); /* NOLINT(cert-env33-c) */
    printf("\nboxed:");
    TRY("read", open("/srv/closed", O_RDONLY));
    TRY("write", creat("/var/tmp/other", 0644));
    TRY("labelled", open("/var/lib/web/index.html", O_RDONLY));
    TRY("calls", open("/dev/tee0", O_RDWR));
    TRY("bind", with_port(SOCK_STREAM, 8081, bind_to));
    TRY("connect", with_port(SOCK_STREAM, 443, connect_to));
    TRY("udp", socket(AF_INET, SOCK_DGRAM, 0));
    TRY("unix", socket(AF_UNIX, SOCK_STREAM, 0));
    TRY("datagrams", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    TRY("io_uring", syscall(SYS_io_uring_setup, 1, parameters));
    TRY("queue", msgget(1, IPC_CREAT | 0666));
    printf("\nidentity: user=%u\n", geteuid());
}

/* Only one of the folder's users can open it, so root takes that one's place for a moment. */
static int descriptor_from_the_owner(void)
{
    const struct passwd *owner = getpwnam("rm-service-scribe");
    int file = owner && seteuid(owner->pw_uid) == 0 ? open(NOTE, O_RDWR) : -1;

    if (file < 0 || seteuid(0) != 0)
        exit(1);
    return file;
}

static int open_in_process(const char *process, const char *name)
{
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%s/%s", process, name);
    return open(path, O_RDONLY);
}

static void try_as_root(const char *server, const char *proxy)
{
    int file = descriptor_from_the_owner();
    char byte = 0;

    printf("unguarded:");
    TRY("create", creat("/var/lib/free", 0644));
    TRY("link", link("/var/lib/free", "/var/lib/linked"));
    TRY("rename", rename("/var/lib/linked", "/var/lib/moved"));
    TRY("remove", unlink("/var/lib/moved"));
    TRY("bind", mkdir("/bound", 0755) ?: mount(NOTES "/deep", "/bound", NULL, MS_BIND, NULL));
    TRY("anonymous", mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    TRY("memory", open_in_process("1", "mem"));
    printf("\nguarded:");
    TRY("open", open(NOTE, O_RDONLY));
    TRY("list", open(NOTES, O_RDONLY));
    TRY("bound", open("/bound/er/note", O_RDONLY));
    TRY("truncate", truncate(NOTE, 0));
    TRY("chmod", chmod(NOTE, 0666));
    TRY("create", creat(NOTES "/new", 0644));
    TRY("mkdir", mkdir(NOTES "/new", 0755));
    TRY("mkfifo", mkfifo(NOTES "/new", 0644));
    TRY("symlink", symlink("/", NOTES "/new"));
    TRY("link_out", link(NOTE, "/var/lib/stolen"));
    TRY("link_in", link("/var/lib/free", NOTES "/new"));
    TRY("rename_out", rename(NOTE, "/var/lib/stolen"));
    TRY("rename_over", rename("/var/lib/free", NOTE));
    TRY("rename_it", rename(NOTES, "/var/lib/stolen"));
    TRY("rename_above", rename("/var/lib", "/var/old"));
    TRY("unlink", unlink(NOTE));
    TRY("rmdir", rmdir(NOTES "/empty"));
    TRY("read", read(file, &byte, 1));
    TRY("write", write(file, &byte, 1));
    TRY("sendfile", sendfile(open("/var/lib/free", O_WRONLY), file, NULL, 1));
    TRY("mmap", mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0));
    TRY("ftruncate", ftruncate(file, 0));
    TRY("unpin", unlink("/run/ringmaster-guard/file_open"));
    TRY("memory", open_in_process(server, "mem"));
    TRY("tmp", open_in_process(server, "root/tmp"));
    TRY("mailbox", open_in_process(proxy, "mem"));
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc == 3)
        try_as_root(argv[1], argv[2]);
    else
        try_sandbox();
    return 0;
}
