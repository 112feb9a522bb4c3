#include "socket_stack.h"

const struct socket_stack *running_stack;
