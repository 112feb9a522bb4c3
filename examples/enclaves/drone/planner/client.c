#include "client.h"

#include <sys/socket.h>

#define RETRY_MS 200

void client_queue(struct client *client, const char *line)
{
    char gap[40] = "";

    if (client->lost_lines)
        (void)snprintf(gap, sizeof gap, "%u reports were lost\n", client->lost_lines);
    size_t room = sizeof client->unsent - client->unsent_size;
    size_t size = (size_t)snprintf(client->unsent + client->unsent_size, room, "%s%s\n", gap, line);

    client->lost_lines = size < room ? 0 : client->lost_lines + 1;
    if (size < room)
        client->unsent_size += size;
}

static bool dial(struct client *client)
{
    const struct sockaddr_in address = on_loopback(client->port);
    mbedtls_net_context *end = &client->link.socket;

    end->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (end->fd >= 0 && !connect(end->fd, (const struct sockaddr *)&address, sizeof address) &&
        !mbedtls_net_set_nonblock(end))
        return true;
    mbedtls_net_close(end);
    return false;
}

static int send_some(struct client *client)
{
    /* Mbed TLS wants an unfinished write repeated exactly. */
    if (!client->being_sent)
        client->being_sent = client->unsent_size;
    if (!client->being_sent)
        return 0;
    int sent = mbedtls_ssl_write(&client->link.session, (unsigned char *)client->unsent,
                                 client->being_sent);

    if (sent < 0)
        return sent;
    client->being_sent = 0;
    client->unsent_size -= (size_t)sent;
    memmove(client->unsent, client->unsent + sent, client->unsent_size);
    return 0;
}

static int receive_some(struct client *client, void (*take_line)(const char *))
{
    unsigned char bytes[64];
    int count = mbedtls_ssl_read(&client->link.session, bytes, sizeof bytes);

    for (int i = 0; i < count; i++) {
        if (client->received_size == sizeof client->received)
            return MBEDTLS_ERR_SSL_BUFFER_TOO_SMALL;
        client->received[client->received_size++] = (char)(bytes[i] == '\n' ? 0 : bytes[i]);
        if (bytes[i] == '\n') {
            take_line(client->received);
            client->received_size = 0;
        }
    }
    if (count == 0)
        return MBEDTLS_ERR_SSL_CONN_EOF;
    return count < 0 ? count : 0;
}

int client_step(struct client *client, uint32_t milliseconds, void (*take_line)(const char *))
{
    if (client->link.socket.fd < 0) {
        if (milliseconds < client->next_try_ms)
            return 0;
        client->next_try_ms = milliseconds + RETRY_MS;
        if (!dial(client))
            return 0;
    }
    /* Either call first finishes the handshake. */
    int error = send_some(client);

    if (!error)
        error = receive_some(client, take_line);
    if (!error || error == MBEDTLS_ERR_SSL_WANT_READ || error == MBEDTLS_ERR_SSL_WANT_WRITE)
        return 0;
    tls_link_hang_up(&client->link);
    client->received_size = client->being_sent = 0;
    return error;
}
