/* Holds the secure world's C library, renamed with an our_ prefix, against the host's. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "check.h"

int our_snprintf(char *to, size_t size, const char *format, ...);
void *our_memcpy(void *to, const void *from, size_t size);
void *our_memmove(void *to, const void *from, size_t size);
void *our_memset(void *to, int value, size_t size);
int our_memcmp(const void *a, const void *b, size_t size);
int our_strcmp(const char *a, const char *b);
int our_strncmp(const char *a, const char *b, size_t limit);

static char ours[128], theirs[128];

static void compare(int our_length, int their_length, int line)
{
    check_equal(strcmp(ours, theirs), 0, ours, line);
    check_equal(our_length, their_length, "the length", line);
}

#define SAME(...)                                                                                  \
    compare(our_snprintf(ours, sizeof ours, __VA_ARGS__),                                          \
            snprintf(theirs, sizeof theirs, __VA_ARGS__), __LINE__)

static void formats_agree(void)
{
    SAME("%d %i %u %d%%", INT_MIN, INT_MAX, UINT_MAX, 0);
    SAME("%ld %llu %zu %lx %X", LONG_MIN, ULLONG_MAX, sizeof ours, ULONG_MAX, 0xabcU);
    SAME("%hd %hhd %hhu", (short)-2, (signed char)-128, (unsigned char)255);
    SAME("[%5d] [%-5d] [%05d] [%+d] [%+05d] [%.3d] [%6.3d] [%.0d]", -4, -4, -4, 4, 4, 4, -4, 0);
    SAME("[%*d] [%*d] [%.*s]", 4, 1, -4, 1, 2, "abc");
    SAME("[%s] [%6s] [%-6s] [%c] [%3c] %p", "", "ab", "ab", 'x', 'y', (void *)ours);
    SAME("%f %f %.0f %.0f %.1f %+09.5f %-8.2f|", 0.0, -0.0, 2.5, 3.5, 9.96, -3.14159, 0.999);
    SAME("%f %5f %f %.9f %.0f", INFINITY, -INFINITY, NAN, 1e-9, 1e19);
    for (int i = 0; i < 20000; i++) {
        double value = ldexp(random_below(1 << 20), -(int)random_below(20));
        int decimals = (int)random_below(10);

        SAME("%.*f", decimals, value);
    }
}

static void output_is_cut_and_unknown_formats_fail(void)
{
    CHECK_EQUAL(our_snprintf(ours, 4, "%d", 123456), 6);
    CHECK_EQUAL(strcmp(ours, "123"), 0);
    CHECK_EQUAL(our_snprintf(NULL, 0, "abc"), 3);
    CHECK_EQUAL(our_snprintf(ours, sizeof ours, "%g", 1.0), -1);
    CHECK_EQUAL(our_snprintf(ours, sizeof ours, "%f", 1e20), -1);
    CHECK_EQUAL(our_snprintf(ours, sizeof ours, "100%"), -1);
}

static void memory_functions_agree(void)
{
    for (int round = 0; round < 20000; round++) {
        size_t to = random_below(24);
        size_t from = random_below(24);
        size_t size = random_below(40);
        int value = (int)random_below(512);

        our_memset(ours + to, value, size);
        memset(theirs + to, value, size);
        our_memmove(ours + from, ours + to, size / 2);
        memmove(theirs + from, theirs + to, size / 2);
        our_memcpy(ours + 64 + to, ours + from, size);
        memcpy(theirs + 64 + to, theirs + from, size);
        CHECK_EQUAL(memcmp(ours, theirs, sizeof ours), 0);
    }
    CHECK(our_memcmp("a\x80", "a\x01", 2) > 0);
    CHECK(our_strcmp("ab", "abc") < 0 && our_strcmp("\xff", "a") > 0);
    CHECK(our_strcmp("ab", "ab") == 0 && our_strncmp("abc", "abd", 2) == 0);
}

int main(void)
{
    memory_functions_agree();
    formats_agree();
    output_is_cut_and_unknown_formats_fail();
    return 0;
}
