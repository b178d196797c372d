/* Zig for Windows holds a real clang. This gives it the name and the one word that builds expect. */
#include <stdio.h>
#include <windows.h>

int wmain(void) {
    static wchar_t line[40000];
    const wchar_t *rest = GetCommandLineW();
    for (int quoted = 0; *rest && (quoted || *rest != L' '); rest++) quoted ^= *rest == L'"';
    _snwprintf(line, 39999, L"zig.exe clang %hs%ls", MODE, rest);
    STARTUPINFOW start = {.cb = sizeof start};
    PROCESS_INFORMATION process;
    DWORD status = 99;
    if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &process)) {
        WaitForSingleObject(process.hProcess, INFINITE);
        GetExitCodeProcess(process.hProcess, &status);
    }
    return status;
}
