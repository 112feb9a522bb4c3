#include "cases.h"

#include <unistd.h>

const struct test_case *cases;

struct rm_entry *entry_with(uint64_t user_data)
{
    struct rm_entry *entry = rm_get_entry();

    CHECK(entry);
    rm_set_data(entry, user_data);
    return entry;
}

void check_nothing_is_held(void)
{
    for (int i = 0; i < RM_MAX_ENTRIES; i++)
        CHECK(rm_get_entry());
    for (int i = 0; i < RM_MAX_PROMISES; i++)
        CHECK(rm_promise_value(0) > 0);
}

int main(int argc, char **argv)
{
    for (const struct test_case *each = cases; each && argc == 2; each = each->next) {
        if (strcmp(each->name, argv[1]) == 0) {
            each->run();
            /* An exit would wait for a fake Linux to take any text. */
            _exit(0);
        }
    }
    return 2;
}
