/* bcryptprimitives.dll, from which Rust's std takes random bytes. Wine 8 lacks it. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T len) {
    return RtlGenRandom(bytes, len);
}
