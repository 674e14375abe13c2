/* What Microsoft's static C runtime gives both programs and DLLs, as far as Rust needs it. */

typedef void (*Callback)(void);

/* The linker sorts the sections of a group by what follows the `$`, so these bracket each list. */
#define SECTION(name) __attribute__((section(name), used))
SECTION(".CRT$XCA") static const Callback first_constructor = 0;
SECTION(".CRT$XCZ") static const Callback last_constructor = 0;
SECTION(".CRT$XLA") static const Callback first_tls_callback = 0;
SECTION(".CRT$XLZ") static const Callback last_tls_callback = 0;
SECTION(".tls") static char tls_start;
SECTION(".tls$ZZZ") static char tls_end;

unsigned _tls_index;

/* An IMAGE_TLS_DIRECTORY, which the linker finds by this name. */
const struct {
    char *start, *end;
    unsigned *index;
    const Callback *callbacks;
    unsigned zero_fill, characteristics;
} _tls_used = {&tls_start, &tls_end, &_tls_index, &first_tls_callback + 1, 0, 0};

/* Every object that uses floats refers to it. */
int _fltused;

void run_constructors(void) {
    /* Without `volatile`, the compiler assumes that no pointer gets from one object to another. */
    const Callback *volatile first = &first_constructor, *volatile last = &last_constructor;
    for (const Callback *at = first; at != last; at++) {
        if (*at) (*at)();
    }
}

int _crt_atexit(Callback handler);

int atexit(Callback handler) {
    return _crt_atexit(handler);
}

/* Rust's panics name `type_info`'s vtable, and never read it. libgcc's stack probe has the contract
   of Microsoft's. */
__asm__(".data\n"
        ".globl \"??_7type_info@@6B@\"\n"
        "\"??_7type_info@@6B@\": .quad 0\n"
        ".text\n"
        ".globl __chkstk\n"
        "__chkstk: jmp ___chkstk_ms\n");
