/* worker THRESHOLD: warns, through the I/O enclave, whenever the temperature is above it. */
#include <ringmaster/channel.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int temperature = rm_channel_open("temperature");
    int output = rm_channel_open("output");
    int threshold = 0;

    for (const char *digit = argc > 1 ? argv[1] : ""; *digit; digit++)
        threshold = threshold * 10 + (*digit - '0');
    for (;; rm_wait_period()) {
        uint8_t reading;
        char text[32];

        if (rm_channel_receive(temperature, &reading, 1, NULL) == 1 && reading > threshold)
            rm_channel_send(output, text,
                            (size_t)snprintf(text, sizeof text, "WARNING: %d degrees", reading));
    }
}
