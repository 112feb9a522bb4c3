/*
 * Linux's end of the radio link: it joins a loopback port to standard input and output. Each chunk
 * to the ground has its size in front, and an empty one announces a new connection.
 * After SIGUSR1, it flips one bit of the next TLS record from the ground.
 */
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define PORT          5760
#define RECORD_HEADER 5

static volatile sig_atomic_t bytes_to_spare = -1;

static void start_tampering(int signal)
{
    (void)signal;
    bytes_to_spare = RECORD_HEADER;
}

static int to_ground(int connection)
{
    uint8_t chunk[256];
    ssize_t size = read(connection, chunk + 1, sizeof chunk - 1);

    chunk[0] = (uint8_t)size;
    return size > 0 && write(STDOUT_FILENO, chunk, (size_t)size + 1) > 0;
}

static int from_ground(int connection)
{
    uint8_t bytes[1024];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);

    for (ssize_t i = 0; i < size && bytes_to_spare >= 0; i++)
        if (bytes_to_spare-- == 0)
            bytes[i] ^= 1;
    return size > 0 && send(connection, bytes, (size_t)size, MSG_NOSIGNAL) > 0;
}

static void relay(int connection)
{
    struct pollfd ends[] = {{connection, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};

    for (int is_open = write(STDOUT_FILENO, "", 1) == 1; is_open;)
        if (poll(ends, 2, -1) > 0)
            is_open = ends[0].revents ? to_ground(connection) : from_ground(connection);
    close(connection);
}

int main(void)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), connection;

    (void)signal(SIGUSR1, start_tampering);
    if (listener >= 0 && !bind(listener, (const struct sockaddr *)&address, sizeof address) &&
        !listen(listener, 1))
        while ((connection = accept(listener, NULL, NULL)) >= 0)
            relay(connection);
    perror("radio");
    return 1;
}
