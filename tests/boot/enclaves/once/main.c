/* Prints what it started with, and returns at once. */
#include <ringmaster.h>

static int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed = 1;
}

__attribute__((destructor)) static void destruct(void)
{
    rm_printf("destructor ran\n");
}

int main(int argc, char **argv)
{
    const char *mode = rm_getenv("MODE");

    for (int i = 1; i < argc; i++)
        rm_printf("%s arg <%s>\n", argv[0], argv[i]);
    rm_printf("%s env <%s> %.2f\n", argv[0], mode ? mode : "unset", argc / 4.0);
    rm_printf("%s: started_ns=%lu constructed=%d\n", argv[0], rm_now_ns(), constructed);
    return 7;
}
