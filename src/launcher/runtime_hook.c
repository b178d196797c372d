/* `profport train` links this into each instrumented executable and shared library, beside LLVM's profile runtime.

   Counters live in a memory-mapped raw profile, so they survive any exit. A process locks its file, so concurrent processes
   do not race, and later ones reuse it, so disk use follows the peak process count. At a normal exit, LLVM's runtime merges
   the value profiles into a second file. If no file can be mapped, the counters go into that second file too. */

#ifdef _WIN32
typedef __SIZE_TYPE__ size_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef unsigned long long uint64_t;
#define IMPORT __attribute__((dllimport, stdcall))
IMPORT void *CreateFileA(const char *, unsigned long, unsigned long, void *, unsigned long, unsigned long, void *);
IMPORT void *CreateFileMappingA(void *, void *, unsigned long, unsigned long, unsigned long, const char *);
IMPORT void *MapViewOfFile(void *, unsigned long, unsigned long, unsigned long, size_t);
IMPORT int UnmapViewOfFile(const void *);
IMPORT int WriteFile(void *, const void *, unsigned long, unsigned long *, void *);
IMPORT unsigned long GetFileSize(void *, unsigned long *);
IMPORT unsigned long GetLastError(void);
IMPORT int CloseHandle(void *);
void *calloc(size_t, size_t);
int atexit(void (*)(void));
#define RUNTIME extern
#else
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __ELF__
/* A link by GCC may have no runtime. */
#define RUNTIME extern __attribute__((weak, visibility("hidden")))
#else
#define RUNTIME extern
#endif
#endif

typedef struct ValueNode {
    uint64_t value, count;
    struct ValueNode *next;
} ValueNode;

RUNTIME void __llvm_profile_initialize_file(void);
RUNTIME int __llvm_profile_register_write_file_atexit(void);
RUNTIME const char *__llvm_profile_get_path_prefix(void);
RUNTIME void __llvm_profile_set_filename(const char *);
RUNTIME void __llvm_profile_reset_counters(void);
RUNTIME uint64_t __llvm_profile_get_size_for_buffer(void);
RUNTIME int __llvm_profile_write_buffer(char *);
RUNTIME int __llvm_profile_check_compatibility(const char *, uint64_t);
RUNTIME uint64_t lprofGetLoadModuleSignature(void);
RUNTIME char *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void), *__llvm_profile_begin_names(void);
RUNTIME ValueNode *__llvm_profile_begin_vnodes(void), *__llvm_profile_end_vnodes(void);
/* Code compiled with -runtime-counter-relocation adds this to the address of each counter. Mach-O has no such option. */
RUNTIME intptr_t __llvm_profile_counter_bias;

/* src/profile/raw/addresses.rs decodes these. */
#define RELATIVE_ADDRESS_BASE 0xfe00000080000000ull
#define RELATIVE_ADDRESS_RANGE 0x80000000ll
/* Smaller values are sizes of memory operations. */
#define MIN_ADDRESS 0x10000
#define MAX_DIRECTORY_LENGTH 4096

typedef enum { MAPPED, UNAVAILABLE, FAILED } MapResult;

static char directory[MAX_DIRECTORY_LENGTH], path[MAX_DIRECTORY_LENGTH + 128];
/* A raw profile of this module with zero counts, and the mapped copy of it. */
static char *empty_profile, *mapping;
static size_t profile_size;
static uint64_t file_index;

static char *append_text(char *end, const char *text) {
    while (*text) *end++ = *text++;
    *end = 0;
    return end;
}

static char *append_hex(char *end, uint64_t number) {
    if (number >> 4) end = append_hex(end, number >> 4);
    *end++ = "0123456789abcdef"[number & 15];
    return end;
}

/* Sets `path` to DIRECTORY/SIGNATURE-USER-INDEX and `suffix`. Users cannot write each other's files. */
static void format_path(const char *suffix) {
    char *end = append_hex(append_text(path, directory), lprofGetLoadModuleSignature());
#ifndef _WIN32
    end = append_hex(append_text(end, "-"), geteuid());
#endif
    append_text(append_hex(append_text(end, "-"), file_index), suffix);
}

#ifdef _WIN32
static void *file_handle;

static MapResult map_file(void) {
    enum { READ_WRITE = 3, SHARE_READ_DELETE = 5, OPEN_ALWAYS = 4, SHARING_VIOLATION = 32, PAGE_READWRITE = 4, MAP_WRITE = 2 };
    unsigned long written;
    void *file = CreateFileA(path, READ_WRITE, SHARE_READ_DELETE, 0, OPEN_ALWAYS, 0, 0), *section;
    if (file == (void *)-1) return GetLastError() == SHARING_VIOLATION ? UNAVAILABLE : FAILED;
    if (GetFileSize(file, 0) == 0 && !WriteFile(file, empty_profile, profile_size, &written, 0)) return CloseHandle(file), FAILED;
    if (GetFileSize(file, 0) != profile_size) return CloseHandle(file), UNAVAILABLE;
    section = CreateFileMappingA(file, 0, PAGE_READWRITE, 0, 0, 0);
    char *view = section ? MapViewOfFile(section, MAP_WRITE, 0, 0, 0) : 0;
    if (section) CloseHandle(section);
    if (!view) return CloseHandle(file), FAILED;
    if (__llvm_profile_check_compatibility(view, profile_size)) return UnmapViewOfFile(view), CloseHandle(file), UNAVAILABLE;
    file_handle = file;
    mapping = view;
    return MAPPED;
}
#else
static MapResult map_descriptor(int descriptor) {
    struct stat status;
    /* The mapping keeps the lock after the descriptor is closed. Without locks, processes share one file. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) return UNAVAILABLE;
    if (fstat(descriptor, &status)) return FAILED;
    if (status.st_size == 0 && write(descriptor, empty_profile, profile_size) != (ssize_t)profile_size) return FAILED;
    if (status.st_size != 0 && (size_t)status.st_size != profile_size) return UNAVAILABLE;
    char *view = mmap(0, profile_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (view == MAP_FAILED) return FAILED;
    /* Different programs can have the same signature. */
    int is_compatible = !__llvm_profile_check_compatibility(view, profile_size);
    if (is_compatible && !mapping) return mapping = view, MAPPED;
    munmap(view, profile_size);
    if (!is_compatible) return UNAVAILABLE;
    /* After a fork, functions on the stack hold the old address. */
    return mmap(mapping, profile_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) == mapping ? MAPPED : FAILED;
}

static MapResult map_file(void) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (descriptor < 0) return FAILED;
    MapResult result = map_descriptor(descriptor);
    close(descriptor);
    return result;
}
#endif

static MapResult map_first_available_file(void) {
    for (file_index = 0;; file_index++) {
        format_path(".counters.profraw");
        MapResult result = map_file();
        if (result != UNAVAILABLE) return result;
    }
}

#ifndef __APPLE__
static void relocate_counters(void) {
    const uint64_t marker = 0x9e3779b97f4a7c15ull;
    char *counters = __llvm_profile_begin_counters();
    size_t counters_size = __llvm_profile_end_counters() - counters, offset = 0;
    profile_size = __llvm_profile_get_size_for_buffer();
    if (counters_size < sizeof marker || !(empty_profile = calloc(1, profile_size))) return;

    /* The layout differs between LLVM releases, so a marker in the first counter shows where the counters are. */
    uint64_t first_count;
    __builtin_memcpy(&first_count, counters, sizeof marker);
    __builtin_memcpy(counters, &marker, sizeof marker);
    __llvm_profile_write_buffer(empty_profile);
    __builtin_memcpy(counters, &first_count, sizeof marker);
    while (offset + counters_size <= profile_size && *(uint64_t *)(empty_profile + offset) != marker) offset += sizeof marker;
    if (offset + counters_size > profile_size) return;
    __builtin_memset(empty_profile + offset, 0, counters_size);

    if (map_first_available_file() == MAPPED) __llvm_profile_counter_bias = (intptr_t)(mapping + offset) - (intptr_t)counters;
#ifndef _WIN32
    else fprintf(stderr, "profport: process %ld cannot write %s: %s\n", (long)getpid(), path, strerror(errno));
#endif
}
#endif

/* Runs just before LLVM's runtime writes its file. */
static void prepare_exit(void) {
    /* The runtime merges call targets by address, which differs between processes. Make them relative to this module. */
    for (ValueNode *node = __llvm_profile_begin_vnodes(); node < __llvm_profile_end_vnodes(); node++) {
        long long distance = node->value - (size_t)__llvm_profile_begin_names();
        int is_near = distance > -RELATIVE_ADDRESS_RANGE && distance < RELATIVE_ADDRESS_RANGE;
        if (node->value >= MIN_ADDRESS) node->value = RELATIVE_ADDRESS_BASE + (is_near ? distance : 0);
    }
    format_path("-%m.values.profraw");
    __llvm_profile_set_filename(path);
    /* Release the file, in case the library is loaded again. Other threads may still count, so the address stays valid. */
#ifndef _WIN32
    if (mapping) mmap(mapping, profile_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
#else
    if (mapping) CloseHandle(file_handle);
#endif
}

#ifndef _WIN32
/* The parent reports what was counted before the fork. If the child cannot map a file, it shares the parent's. */
static void reset_after_fork(void) {
    int saved_errno = errno;
    __llvm_profile_reset_counters();
    if (mapping) map_first_available_file();
    errno = saved_errno;
}
#endif

__attribute__((constructor(101))) static void initialize_hook(void) {
#ifdef __ELF__
    if (!__llvm_profile_initialize_file) return;
#endif
#ifndef _WIN32
    int saved_errno = errno;
#endif
    __llvm_profile_initialize_file();
    const char *prefix = __llvm_profile_get_path_prefix();
#ifndef _WIN32
    /* A daemon changes its working directory before it writes its value profiles. */
    if (*prefix != '/' && getcwd(directory, sizeof directory - 1)) strcat(directory, "/");
#endif
    size_t directory_length = __builtin_strlen(directory);
    if (directory_length + __builtin_strlen(prefix) >= sizeof directory) return;
    append_text(directory + directory_length, prefix);
    /* Exit handlers run in reverse order. */
    __llvm_profile_register_write_file_atexit();
    atexit(prepare_exit);
#ifdef __ELF__
    if (&__llvm_profile_counter_bias) relocate_counters();
#elif defined _WIN32
    relocate_counters();
#endif
#ifndef _WIN32
    pthread_atfork(0, 0, reset_after_fork);
    errno = saved_errno;
#endif
}
