/* tour PORT: plain C, which uses a little of every part of the C library. */
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../expect.h"

#define LINES 3000
#define YEAR  (365L * 24 * 3600 * 1000 * MS)

static _Thread_local volatile int seven = 7, zero;
static int constructed;
static struct sockaddr_in address = {.sin_family = AF_INET};

__attribute__((constructor)) static void construct(void)
{
    constructed = seven;
}

__attribute__((destructor)) static void destruct(void)
{
    printf("then the destructor>\n");
}

static void say_goodbye(void)
{
    printf("<first atexit, ");
}

static void start(void)
{
    EXPECT(constructed == 7 && zero == 0 && ++seven == 8);
    EXPECT(atexit(say_goodbye) == 0);
    EXPECT(getpid() > 1 && getuid() > 0);
    EXPECT_ERROR(fork(), ENOSYS);
    EXPECT_ERROR(open("/init", O_RDONLY), EACCES);
}

static void streams(void)
{
    FILE *file = fopen("/tmp/numbers", "w+");
    char line[40];
    long sum = 0;

    for (int i = 1; i <= LINES; i++)
        (void)fprintf(file, "%d %.2f\n", i, i / 4.0);
    EXPECT(fseek(file, 0, SEEK_SET) == 0);
    while (fgets(line, sizeof line, file))
        sum += strtol(line, NULL, 10);
    EXPECT(sum == LINES * (LINES + 1) / 2 && feof(file) && !ferror(file));
    EXPECT(strcmp(line, "3000 750.00\n") == 0);
    EXPECT(strncmp(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fileno(file), 0), "1 0.25\n2 ", 9) == 0);
    EXPECT_ERROR(mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(file), 0), ENODEV);
    EXPECT(fclose(file) == 0);
    EXPECT(getchar() == EOF);
}

static void heap(void)
{
    /* All the rounds together need much more than there is. */
    for (int round = 0; round < 8; round++) {
        char *bytes = calloc(1, 1);

        for (size_t size = 1; bytes && size < 150000; size *= 3) {
            bytes[size - 1] = 'x';
            char *grown = realloc(bytes, 3 * size);

            EXPECT(grown && grown[0] == 'x' && grown[size - 1] == 'x');
            bytes = grown;
        }
        free(bytes);
    }
    void *volatile too_much = malloc(64 << 20);

    EXPECT(!too_much && errno == ENOMEM);
    free(too_much);
}

static void mathematics(void)
{
    volatile double two = 2;

    EXPECT(fabs(sin(M_PI / (3 * two)) - 0.5) < 1e-15);
    EXPECT(fabs(exp(log(two) * 10) - pow(two, 10)) < 1e-9);
    EXPECT(fabsl(cbrtl(4 * two) - 2) < 1e-30L);
}

static void folders(void)
{
    char path[40];
    struct stat status;
    int count = 0;

    EXPECT(mkdir("/tmp/folder", 0700) == 0 && chdir("/tmp/folder") == 0);
    /* More than one call can list. */
    for (int i = 0; i < 50; i++) {
        (void)snprintf(path, sizeof path, "a-rather-long-name-for-file-%d", i);
        EXPECT(close(creat(path, 0600)) == 0);
    }
    EXPECT(rename("../numbers", "moved") == 0 && symlink("moved", "link") == 0);
    EXPECT(stat("link", &status) == 0 && S_ISREG(status.st_mode) && status.st_size > LINES);
    char *resolved = realpath("link", NULL);

    EXPECT(resolved && strcmp(resolved, "/tmp/folder/moved") == 0);
    free(resolved);
    DIR *folder = opendir(".");

    while (readdir(folder))
        count++;
    rewinddir(folder);
    EXPECT_ERROR(rmdir("/tmp/folder"), ENOTEMPTY);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count -= unlink(entry->d_name) == 0;
    EXPECT(count == 2 && closedir(folder) == 0 && rmdir("/tmp/folder") == 0);
}

static void tcp(void)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    char text[8] = "";

    EXPECT(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    EXPECT(listen(listener, 1) == 0);
    EXPECT(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    int server = accept(listener, NULL, NULL);

    EXPECT(write(client, "he", 2) == 2 && send(client, "llo", 3, 0) == 3 && close(client) == 0);
    EXPECT(recv(server, text, sizeof text, MSG_WAITALL) == 5 && strcmp(text, "hello") == 0);
    EXPECT(read(server, text, 1) == 0);
}

static void udp(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;
    char text[8] = "";

    EXPECT(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    EXPECT(sendto(fd, "ping", 4, 0, (struct sockaddr *)&address, sizeof address) == 4);
    EXPECT(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1);
    EXPECT(recvfrom(fd, text, sizeof text, 0, (struct sockaddr *)&sender, &size) == 4);
    EXPECT(strcmp(text, "ping") == 0 && sender.sin_port == address.sin_port);
}

static void calendar(void)
{
    EXPECT(now(CLOCK_REALTIME) > 50 * YEAR);
}

int main(int argc, char **argv)
{
    address.sin_port = htons((uint16_t)strtol(argv[argc - 1], NULL, 10));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    RUN(start);
    RUN(streams);
    RUN(heap);
    RUN(mathematics);
    RUN(folders);
    RUN(tcp);
    RUN(udp);
    RUN(calendar);
    return 3;
}
