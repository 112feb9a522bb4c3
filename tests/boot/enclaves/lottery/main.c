/* Exits with a random status, which needs no Linux to be seen. */
#include <ringmaster.h>

int main(void)
{
    int status = 0;

    rm_random(&status, sizeof status);
    return status;
}
