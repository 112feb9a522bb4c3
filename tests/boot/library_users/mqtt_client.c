/*
 * mqtt_client NAME HOST PORT: libmosquitto's own thread does the I/O, while main publishes numbers
 * at each quality of service in turn, and waits for each to come back. Port 0 is a Unix socket.
 */
#include <errno.h>
#include <mosquitto.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGES 30

static sem_t progress;
static pthread_t main_thread;
static long sum, on_own_thread;

static void check(int status, const char *step)
{
    if (status != MOSQ_ERR_SUCCESS) {
        printf("cannot %s: %s\n", step, mosquitto_strerror(status));
        exit(EXIT_FAILURE);
    }
}

static void on_connect(struct mosquitto *client, void *topic, int status)
{
    check(status, "be accepted");
    check(mosquitto_subscribe(client, NULL, topic, 2), "subscribe");
}

static void on_subscribe(struct mosquitto *client, void *topic, int id, int count, const int *qos)
{
    (void)client, (void)topic, (void)id, (void)count, (void)qos;
    sem_post(&progress);
}

static void on_message(struct mosquitto *client, void *topic, const struct mosquitto_message *got)
{
    (void)client, (void)topic;
    sum += strtol(got->payload, NULL, 10);
    on_own_thread += !pthread_equal(pthread_self(), main_thread);
    sem_post(&progress);
}

static void on_disconnect(struct mosquitto *client, void *topic, int status)
{
    (void)client, (void)topic;
    check(status, "stay connected");
    sem_post(&progress);
}

/* The library's thread can send the request and end before these calls return, and they then fail.
 */
static void disconnect(struct mosquitto *client)
{
    int status = mosquitto_disconnect(client);

    check(status == MOSQ_ERR_NO_CONN ? 0 : status, "disconnect");
    status = mosquitto_loop_stop(client, false);
    check(status == MOSQ_ERR_INVAL ? 0 : status, "join the thread");
    sem_wait(&progress);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    char *topic = argv[1], text[16];

    main_thread = pthread_self();
    sem_init(&progress, 0, 0);
    check(mosquitto_lib_init(), "start");
    struct mosquitto *client = mosquitto_new(topic, true, topic);

    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_subscribe_callback_set(client, on_subscribe);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_disconnect_callback_set(client, on_disconnect);
    int status = mosquitto_connect(client, argv[2], (int)strtol(argv[3], NULL, 10), 60);

    if (status != MOSQ_ERR_SUCCESS) {
        printf("%s: errno=%d\n", topic, errno);
        return EXIT_FAILURE;
    }
    check(mosquitto_loop_start(client), "start the thread");
    sem_wait(&progress);
    for (int i = 1; i <= MESSAGES; i++) {
        int length = snprintf(text, sizeof text, "%d", i * i);

        check(mosquitto_publish(client, NULL, topic, length, text, i % 3, false), "publish");
        sem_wait(&progress);
    }
    disconnect(client);
    mosquitto_destroy(client);
    printf("%s: sum=%ld on_own_thread=%ld\n", topic, sum, on_own_thread);
    return mosquitto_lib_cleanup();
}
