/* post send | post receive: patterned messages through a queue and a latest value. */
#include <ringmaster/channel.h>

#include "../common.h"

#define WORDS   13
#define PER_JOB 2

static void fill(uint64_t *words, uint64_t number)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = number * WORDS + i;
}

static bool is_whole(const uint64_t *words, int size, uint64_t number)
{
    uint64_t expected[WORDS];

    fill(expected, number);
    return size == sizeof expected && memcmp(words, expected, sizeof expected) == 0;
}

static void send(const char *name, int queue, int latest)
{
    uint64_t words[WORDS + 1] = {0};
    uint64_t queued = 0;
    uint64_t published = 0;
    uint64_t refused = 0;
    int large = rm_channel_send(queue, words, sizeof words);
    int backwards = rm_channel_receive(queue, words, sizeof words, NULL);
    int foreign = rm_channel_open("private");

    for (uint64_t job = 1;; job++) {
        rm_wait_period();
        for (int i = 0; i < PER_JOB; i++) {
            fill(words, queued + 1);
            int status = rm_channel_send(queue, words, WORDS * sizeof *words);

            queued += status == 0;
            refused += status != 0;
        }
        int extra = rm_channel_send(queue, words, WORDS * sizeof *words);

        for (int i = 0; i < 3; i++) {
            fill(words, ++published);
            rm_channel_send(latest, words, WORDS * sizeof *words);
        }
        if (job % 100 == 0)
            say("%s: queued=%lu refused=%lu extra=%d large=%d backwards=%d foreign=%d\n", name,
                queued, refused, extra, large, backwards, foreign);
    }
}

static void receive(const char *name, int queue, int latest)
{
    int honest = rm_channel_sender("sender");
    int hostile = rm_channel_sender("vandal");
    uint64_t got = 0;
    uint64_t junk = 0;
    uint64_t wrong = 0;
    uint64_t newest = 0;
    uint64_t age = 0;

    for (uint64_t job = 1;; job++) {
        struct rm_origin from;
        uint64_t words[WORDS];
        int size;

        while ((size = rm_channel_receive(queue, words, sizeof words, &from)) >= 0) {
            junk += from.sender == hostile;
            if (from.sender == hostile)
                continue;
            wrong += from.sender != honest || from.number != ++got || !is_whole(words, size, got);
            age = larger(age, rm_now_ns() - from.sent_ns);
        }
        for (int i = 0; i < 3; i++) {
            if ((size = rm_channel_receive(latest, words, sizeof words, &from)) < 0)
                continue;
            wrong += from.number < newest || !is_whole(words, size, from.number);
            newest = from.number;
        }
        if (job % 100 == 0)
            say("%s: got=%lu junk=%lu wrong=%lu newest=%lu age=%lu\n", name, got, junk, wrong,
                newest, age);
        rm_wait_period();
    }
}

int main(int argc, char **argv)
{
    (strcmp(argv[argc - 1], "send") == 0 ? send : receive)(argv[0], rm_channel_open("queue"),
                                                           rm_channel_open("latest"));
    return 1;
}
