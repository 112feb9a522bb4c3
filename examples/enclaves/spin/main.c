/* Never yields. Only its budget stops it. */
int main(void)
{
    for (;;) {
    }
}
