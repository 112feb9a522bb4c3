#ifdef __cplusplus
extern "C"
#endif
    void
    call_back(void (*function)(void));
