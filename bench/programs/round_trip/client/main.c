/* Times calls through libteec. The same program calls the enclave and the TA. */
#include <err.h>
#include <stdio.h>
#include <tee_client_api.h>
#include <time.h>
#include <unistd.h>

#include "../work.h"

#define CALLS 200
/* It is longer than the enclave's period, and no multiple of it or of Linux's tick. */
#define PAUSE_US 2300

static TEEC_Session session;

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void require(TEEC_Result result)
{
    if (result != TEEC_SUCCESS)
        errx(1, "a call has failed with %#x", result);
}

/* The server adds 1 to `counter` in each call. */
static void time_calls(const char *name, TEEC_Operation *operation, const uint8_t *counter)
{
    for (int is_paced = 0; is_paced < 2; is_paced++) {
        long times[CALLS];

        /* This warms up, and uses the enclave's first period. */
        require(TEEC_InvokeCommand(&session, 0, operation, NULL));
        for (int i = 0; i < CALLS; i++) {
            uint8_t expected = *counter + 1;

            if (is_paced)
                usleep(PAUSE_US);
            long start = now();

            require(TEEC_InvokeCommand(&session, 0, operation, NULL));
            times[i] = now() - start;
            require(*counter == expected ? TEEC_SUCCESS : TEEC_ERROR_BAD_STATE);
        }
        for (int i = 0; i < CALLS; i++)
            printf("call %s %s %ld\n", name, is_paced ? "paced" : "back-to-back", times[i]);
        (void)fflush(stdout);
        sleep(1); /* for the console to drain */
    }
}

int main(void)
{
    static _Alignas(BUFFER_SIZE) uint8_t own[BUFFER_SIZE];
    TEEC_SharedMemory shared = {.size = BUFFER_SIZE, .flags = TEEC_MEM_INPUT | TEEC_MEM_OUTPUT};
    TEEC_Operation values = {.paramTypes = TEEC_VALUE_INOUT};
    TEEC_Operation temporary = {.paramTypes = TEEC_MEMREF_TEMP_INOUT,
                                .params[0].tmpref = {own, sizeof own}};
    TEEC_Operation allocated = {.paramTypes = TEEC_MEMREF_WHOLE,
                                .params[0].memref.parent = &shared};
    TEEC_Context context;

    sleep(2); /* for Linux's boot to end, and the proxy or tee-supplicant to start */
    require(TEEC_InitializeContext(NULL, &context));
    require(TEEC_OpenSession(&context, &session, &(TEEC_UUID)SERVER_UUID, TEEC_LOGIN_PUBLIC, NULL,
                             NULL, NULL));
    require(TEEC_AllocateSharedMemory(&context, &shared));
    time_calls("values", &values, (uint8_t *)&values.params[0].value.a);
    time_calls("temporary", &temporary, &own[BUFFER_SIZE - 1]);
    time_calls("allocated", &allocated, (uint8_t *)shared.buffer + BUFFER_SIZE - 1);
    puts("all calls are made");
}
