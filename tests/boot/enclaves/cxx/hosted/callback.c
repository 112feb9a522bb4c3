#include "callback.h"

/* The second call keeps this frame on the stack during the first. */
void call_back(void (*function)(void))
{
    function();
    function();
}
