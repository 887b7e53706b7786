/* signal-hook asks for the current handler with SIG_GET, which Wine 8 takes for a new handler. */
#include <signal.h>
#include <windows.h>

typedef void (*handler)(int);
typedef handler (*signal_function)(int, handler);

handler __wrap_signal(int number, handler wanted) {
    /* This file is linked after the libraries, so it cannot call the real one by name. */
    signal_function real = (signal_function)GetProcAddress(GetModuleHandleA("msvcrt.dll"), "signal");
    if (wanted != SIG_GET) {
        return real(number, wanted);
    }
    handler current = real(number, SIG_IGN);
    if (current != SIG_ERR) {
        real(number, current);
    }
    return current;
}
