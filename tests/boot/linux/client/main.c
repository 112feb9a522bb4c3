/* Calls the enclaves of test_calls.py through libteec, and prints a verdict on each case. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tee_client_api.h>
#include <time.h>
#include <unistd.h>

#include "../../enclaves/called/commands.h"

#define PARAMETERS 4
#define ROOM       (MOST_BYTES / PARAMETERS)

#define EXPECT(condition) expect(condition, #condition, __LINE__)

/* Each is the first word of a UUID. */
enum enclave {
    RESTARTING = 1,
    MORTAL,
    CLOSED,
    UNKNOWN
};
enum memory {
    TEMPORARY,
    REGISTERED,
    ALLOCATED,
    MEMORY_KINDS
};

struct parameter {
    uint32_t type, direction;
    bool is_buffer;
    TEEC_SharedMemory shared;
    TEEC_Value value;
    uint8_t own[ROOM], before[ROOM], *bytes;
    size_t offset, size;
};

static TEEC_Context context;
static TEEC_Session session;
static uint32_t origin;
static int failures;
static unsigned short seed[3] = {1, 2, 3};

static void expect(bool holds, const char *text, int line)
{
    if (!holds && failures++ < 4)
        printf("line %d: not so: %s\n", line, text);
}

static uint32_t random_below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

static long milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static TEEC_Result open_to(enum enclave enclave, TEEC_Session *opened)
{
    return TEEC_OpenSession(&context, opened, &(TEEC_UUID){.timeLow = enclave}, TEEC_LOGIN_PUBLIC,
                            NULL, NULL, &origin);
}

/* An enclave is unknown until its proxy has attached. */
static TEEC_Result open_once_known(enum enclave enclave, TEEC_Session *opened)
{
    TEEC_Result result;

    while ((result = open_to(enclave, opened)) == TEEC_ERROR_ITEM_NOT_FOUND)
        usleep(20000);
    return result;
}

static TEEC_Result invoke(uint32_t command, TEEC_Operation *operation)
{
    return TEEC_InvokeCommand(&session, command, operation, &origin);
}

static void choose_buffer(struct parameter *own, TEEC_Parameter *given)
{
    enum memory kind = random_below(MEMORY_KINDS);
    bool is_whole = kind != TEMPORARY && random_below(2);

    own->shared = (TEEC_SharedMemory){.buffer = own->own, .size = ROOM, .flags = own->direction};
    if (kind == REGISTERED)
        EXPECT(TEEC_RegisterSharedMemory(&context, &own->shared) == TEEC_SUCCESS);
    if (kind == ALLOCATED)
        EXPECT(TEEC_AllocateSharedMemory(&context, &own->shared) == TEEC_SUCCESS);
    own->bytes = own->shared.buffer;
    own->offset = is_whole ? 0 : random_below(ROOM / 2);
    own->size = is_whole ? ROOM : random_below(ROOM / 2) >> random_below(11);
    for (size_t i = 0, first = random_below(256); i < ROOM; i++)
        own->before[i] = own->bytes[i] = (uint8_t)(first + i);
    if (kind == TEMPORARY) {
        own->type = TEEC_MEMREF_TEMP_INPUT - 1 + own->direction;
        given->tmpref = (TEEC_TempMemoryReference){own->bytes + own->offset, own->size};
    } else {
        own->type = is_whole ? TEEC_MEMREF_WHOLE : TEEC_MEMREF_PARTIAL_INPUT - 1 + own->direction;
        given->memref = (TEEC_RegisteredMemoryReference){&own->shared, own->size, own->offset};
    }
}

/* Returns what it adds to the sum. */
static uint32_t choose(struct parameter *own, TEEC_Parameter *given)
{
    own->type = own->direction = random_below(4);
    own->is_buffer = own->direction && random_below(3);
    if (own->is_buffer)
        choose_buffer(own, given);
    else
        given->value = own->value = (TEEC_Value){(uint32_t)jrand48(seed), (uint32_t)jrand48(seed)};
    if (!(own->direction & TEEC_MEM_INPUT))
        return 0;
    return own->is_buffer ? sum_of(own->bytes + own->offset, own->size)
                          : own->value.a + own->value.b;
}

static void compare(struct parameter *own, const TEEC_Parameter *given, uint32_t sum)
{
    uint32_t kept = own->direction == TEEC_MEM_OUTPUT ? 0 : 1;
    uint32_t added = own->direction & TEEC_MEM_OUTPUT ? sum : 0;

    if (!own->is_buffer) {
        EXPECT(given->value.a == own->value.a * kept + added);
        EXPECT(given->value.b == own->value.b * kept + added);
        return;
    }
    for (size_t i = own->offset; i < own->offset + own->size; i++)
        own->before[i] = (uint8_t)(own->before[i] * kept + added);
    EXPECT(memcmp(own->bytes, own->before, ROOM) == 0);
    if (own->type >= TEEC_MEMREF_WHOLE)
        TEEC_ReleaseSharedMemory(&own->shared);
}

static void call_at_random(int count)
{
    static struct parameter own[PARAMETERS];

    while (count--) {
        TEEC_Operation operation = {0};
        uint32_t sum = 0;

        for (int i = 0; i < PARAMETERS; i++) {
            sum += choose(&own[i], &operation.params[i]);
            operation.paramTypes |= own[i].type << 4 * i;
        }
        EXPECT(invoke(ADD_SUM, &operation) == TEEC_SUCCESS);
        for (int i = 0; i < PARAMETERS; i++)
            compare(&own[i], &operation.params[i], sum);
    }
}

static void parameters(void)
{
    EXPECT(invoke(ADD_SUM, NULL) == TEEC_SUCCESS);
    call_at_random(60);
}

static TEEC_Result ask_for(uint32_t count, TEEC_Result result, void *buffer, size_t *size)
{
    TEEC_Operation operation = {
        .paramTypes = TEEC_PARAM_TYPES(TEEC_VALUE_INPUT, TEEC_MEMREF_TEMP_OUTPUT, 0, 0),
        .params = {{.value = {count, result}}, {.tmpref = {buffer, *size}}},
    };

    result = invoke(WRITE, &operation);
    *size = operation.params[1].tmpref.size;
    return result;
}

static void empty_buffers(void)
{
    TEEC_Operation operation = {
        .paramTypes = TEEC_PARAM_TYPES(TEEC_MEMREF_TEMP_INPUT, TEEC_MEMREF_TEMP_INOUT,
                                       TEEC_MEMREF_TEMP_OUTPUT, TEEC_VALUE_INOUT),
        .params = {[1].tmpref = {&(char){1}, 0}, [3].value = {2, 3}},
    };
    size_t size = 0;

    EXPECT(invoke(ADD_SUM, &operation) == TEEC_SUCCESS && operation.params[3].value.a == 7);
    EXPECT(ask_for(0, TEEC_SUCCESS, NULL, &size) == TEEC_SUCCESS && size == 0);
    EXPECT(ask_for(9, TEEC_SUCCESS, NULL, &size) == TEEC_ERROR_SHORT_BUFFER && size == 9);
}

static void short_buffers(void)
{
    char text[] = "--------";
    size_t size = 4;

    EXPECT(ask_for(5, TEEC_SUCCESS, text, &size) == TEEC_ERROR_SHORT_BUFFER && size == 5);
    EXPECT(origin == TEEC_ORIGIN_TRUSTED_APP && !strchr(text, 'w') && text[4] == '-');
    EXPECT(ask_for(5, TEEC_ERROR_GENERIC, text, &size) == TEEC_ERROR_GENERIC);
    EXPECT(!strchr(text, 'w'));
    memset(text, '-', size = 8);
    EXPECT(ask_for(3, TEEC_SUCCESS, text, &size) == TEEC_SUCCESS && size == 3);
    EXPECT(strcmp(text, "www-----") == 0);
}

static void large_buffers(void)
{
    static char bytes[MOST_BYTES + 1];
    size_t size = MOST_BYTES;
    TEEC_Operation two = {
        .paramTypes = TEEC_PARAM_TYPES(TEEC_MEMREF_TEMP_INPUT, TEEC_MEMREF_TEMP_INPUT, 0, 0),
        .params = {{.tmpref = {bytes, 1}}, {.tmpref = {bytes, MOST_BYTES}}},
    };

    EXPECT(ask_for(MOST_BYTES, TEEC_SUCCESS, bytes, &size) == TEEC_SUCCESS);
    EXPECT(strlen(bytes) == MOST_BYTES);
    size = sizeof bytes;
    EXPECT(ask_for(1, TEEC_SUCCESS, bytes, &size) == TEEC_ERROR_EXCESS_DATA);
    EXPECT(invoke(ADD_SUM, &two) == TEEC_ERROR_EXCESS_DATA && origin == TEEC_ORIGIN_TEE);
    two.params[1].tmpref.size--;
    EXPECT(invoke(ADD_SUM, &two) == TEEC_SUCCESS);
}

static void refusals(void)
{
    TEEC_Session other;

    EXPECT(open_to(UNKNOWN, &other) == TEEC_ERROR_ITEM_NOT_FOUND && origin == TEEC_ORIGIN_TEE);
    EXPECT(open_once_known(CLOSED, &other) == TEEC_ERROR_ACCESS_DENIED);
    EXPECT(invoke(99, NULL) == TEEC_ERROR_NOT_SUPPORTED && origin == TEEC_ORIGIN_TRUSTED_APP);
}

static TEEC_Operation described(TEEC_Session *by)
{
    TEEC_Operation operation = {.paramTypes =
                                    TEEC_PARAM_TYPES(TEEC_VALUE_OUTPUT, TEEC_VALUE_OUTPUT, 0, 0)};

    EXPECT(TEEC_InvokeCommand(by, DESCRIBE, &operation, &origin) == TEEC_SUCCESS);
    return operation;
}

static void identities(void)
{
    TEEC_Session public;

    EXPECT(open_once_known(MORTAL, &public) == TEEC_SUCCESS);
    TEEC_Value named = described(&session).params[0].value;
    TEEC_Value anonymous = described(&public).params[0].value;

    EXPECT(named.a == 1 && anonymous.a == UINT32_MAX && named.b != anonymous.b);
    TEEC_CloseSession(&public);
}

static void connect_to(enum enclave enclave)
{
    EXPECT(TEEC_InitializeContext(NULL, &context) == TEEC_SUCCESS);
    EXPECT(open_once_known(enclave, &session) == TEEC_SUCCESS);
}

static void two_clients(void)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        seed[0]++;
        connect_to(RESTARTING);
    }
    call_at_random(15);
    if (child == 0)
        _exit(failures != 0);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void killed_client(void)
{
    uint32_t before = described(&session).params[1].value.a;
    pid_t child = fork();
    int status;

    if (child == 0) {
        connect_to(RESTARTING);
        _exit((int)invoke(DAWDLE, NULL));
    }
    usleep(DAWDLE_NS / 2000);
    long start = milliseconds();

    kill(child, SIGKILL);
    EXPECT(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    EXPECT(milliseconds() - start < DAWDLE_NS / 4000000);
    /* Its call had been taken, and this one doesn't get that reply. */
    EXPECT(described(&session).params[1].value.a == before + 2);
}

static void restart(void)
{
    for (int i = 0; i < 2; i++) {
        EXPECT(invoke(FAULT, NULL) == TEEC_ERROR_TARGET_DEAD && origin == TEEC_ORIGIN_TEE);
        EXPECT(described(&session).params[1].value.a == 1);
    }
    call_at_random(3);
}

static void stop(void)
{
    connect_to(MORTAL);
    long start = milliseconds();

    EXPECT(invoke(EXIT, NULL) == TEEC_ERROR_TARGET_DEAD && origin == TEEC_ORIGIN_TEE);
    EXPECT(invoke(ADD_SUM, NULL) == TEEC_ERROR_TARGET_DEAD);
    EXPECT(milliseconds() - start < 2000);
}

#define RUN(name) (name(), printf(#name ": failures=%d\n", failures), failures = 0)

int main(void)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    connect_to(RESTARTING);
    RUN(parameters);
    RUN(empty_buffers);
    RUN(short_buffers);
    RUN(large_buffers);
    RUN(refusals);
    RUN(identities);
    RUN(two_clients);
    RUN(killed_client);
    RUN(restart);
    RUN(stop);
    puts("all cases have run");
}
