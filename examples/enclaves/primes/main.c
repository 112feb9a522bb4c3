/* Plain C, with nothing of Ringmaster's: it writes primes to a file, and reads them back. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool write_primes(FILE *file, long limit)
{
    bool *is_composite = calloc((size_t)limit, sizeof *is_composite);

    if (!is_composite)
        return false;
    for (long number = 2; number < limit; number++) {
        if (is_composite[number])
            continue;
        if (fprintf(file, "%ld\n", number) < 0)
            break;
        for (long multiple = number * number; multiple < limit; multiple += number)
            is_composite[multiple] = true;
    }
    free(is_composite);
    return fflush(file) == 0 && !ferror(file);
}

int main(int argc, char **argv)
{
    long limit = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    long count = 0;
    char line[32];

    if (limit < 2) {
        (void)fprintf(stderr, "usage: %s LIMIT\n", argv[0]);
        return 2;
    }
    FILE *file = tmpfile();

    if (!file || !write_primes(file, limit) || fseek(file, 0, SEEK_SET) != 0) {
        perror(argv[0]);
        return 1;
    }
    while (fgets(line, sizeof line, file))
        count++;
    printf("There are %ld primes below %ld, and x / ln x gives %.1f\n", count, limit,
           (double)limit / log((double)limit));
    return fclose(file) != 0;
}
