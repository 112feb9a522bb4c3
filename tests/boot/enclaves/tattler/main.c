/* Tries to tell its secret: by its exit status, and by leaving a queue full. */
int main(void)
{
    return 77;
}
