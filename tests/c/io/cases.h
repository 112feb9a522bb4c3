/* The library's state is global, so each case runs in a process of its own: `program CASE`. */
#ifndef CASES_H
#define CASES_H

#include <ringmaster/arena.h>
#include <ringmaster/promise.h>
#include <string.h>

#include "../check.h"

#define KIB 1024UL
#define MIB (1024 * KIB)
#define MS  1000000UL

struct test_case {
    const char *name;
    void (*run)(void);
    const struct test_case *next;
};

extern const struct test_case *cases;

#define CASE(function)                                                                             \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void add_##function(void)                                  \
    {                                                                                              \
        static struct test_case added = {#function, function, NULL};                               \
        added.next = cases;                                                                        \
        cases = &added;                                                                            \
    }                                                                                              \
    static void function(void)

#define CHECK_TEXT(bytes, text) CHECK_EQUAL(memcmp(bytes, text, sizeof(text) - 1), 0)

/* Prepares an entry with rm_prep_`operation`, and gives it. */
#define PREPARE(user_data, operation, ...)                                                         \
    ({                                                                                             \
        struct rm_entry *prepared = entry_with(user_data);                                         \
        rm_prep_##operation(prepared, ##__VA_ARGS__);                                              \
        prepared;                                                                                  \
    })

struct rm_entry *entry_with(uint64_t user_data);

/* Fails unless every entry and every promise is free. */
void check_nothing_is_held(void);

#endif
