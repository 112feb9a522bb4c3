/* A Linux process that holds values in the FP/SIMD registers while enclaves preempt it. */
#include <stdio.h>

#include "../fp_pattern.h"

int main(void)
{
    printf("linux_fp: changes=%u\n", fp_changes(3, 20000000));
    return 0;
}
