#include <err.h>
#include <netinet/in.h>
#include <stdio.h>
#include <time.h>

#include "../work.h"

static int link_socket;
static struct sockaddr_in peer;

static void take(struct message *message)
{
    socklen_t size = sizeof peer;

    if (recvfrom(link_socket, message, sizeof *message, 0, (struct sockaddr *)&peer, &size) < 0)
        err(1, "recvfrom");
}

static void give(const struct message *message, size_t size)
{
    if (sendto(link_socket, message, size, 0, (struct sockaddr *)&peer, sizeof peer) < 0)
        err(1, "sendto");
}

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000UL + time.tv_nsec;
}

int main(void)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(PORT)};

    link_socket = socket(AF_INET, SOCK_DGRAM, 0);
    if (setsockopt(link_socket, SOL_SOCKET, SO_RCVBUFFORCE, &(int){4 << 20}, sizeof(int)) != 0 ||
        bind(link_socket, (struct sockaddr *)&own, sizeof own) != 0)
        err(1, "socket");
    puts("it listens");
    (void)fflush(stdout);
    work();
}
