/* Starts the command in BROKEN as Ninja does, and gives it the signal of Ctrl-Break once it has its scratch folder. */
#include <signal.h>
#include <stdlib.h>
#include <windows.h>

int main(void) {
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION process;
    DWORD status = 0;
    if (!CreateProcessA(NULL, getenv("BROKEN"), NULL, NULL, TRUE, CREATE_NEW_PROCESS_GROUP, NULL, NULL, &start, &process)) return 1;
    WIN32_FIND_DATAA found;
    while (FindFirstFileA(".profport-*", &found) == INVALID_HANDLE_VALUE) {
        if (WaitForSingleObject(process.hProcess, 50) == WAIT_OBJECT_0) return 5;
    }
    /* Wine 8 cannot send it. On Windows, the C runtime raises this signal for it, on a new thread. */
    void *deliver = GetProcAddress(LoadLibraryA("ucrtbase.dll"), "raise");
    if (!deliver || !CreateRemoteThread(process.hProcess, NULL, 0, deliver, (void *)SIGBREAK, 0, NULL)) return 2;
    if (WaitForSingleObject(process.hProcess, 20000) != WAIT_OBJECT_0) return 3;
    GetExitCodeProcess(process.hProcess, &status);
    return status == 0 ? 4 : 0;
}
