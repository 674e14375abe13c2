/* A DLL's entry point. */

enum { DLL_PROCESS_ATTACH = 1 };

void run_constructors(void);

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) run_constructors();
    return 1;
}
