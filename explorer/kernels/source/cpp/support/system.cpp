// What a program asks of its system. The sandbox has no files, no environment and no clock.
#include <stddef.h>
#include <stdint.h>

extern "C" {

int* __errno_location() {
    static int number;
    return &number;
}

int stat(const char*, void*) { return -1; }
int access(const char*, int) { return -1; }
int mkdir(const char*, unsigned) { return -1; }
int open(const char*, int, ...) { return -1; }
int close(int) { return -1; }
long read(int, void*, size_t) { return -1; }
long write(int, const void*, size_t) { return -1; }
void* fopen(const char*, const char*) { return nullptr; }
size_t fread(void*, size_t, size_t, void*) { return 0; }
size_t fwrite(const void*, size_t, size_t, void*) { return 0; }
int fclose(void*) { return -1; }
int fflush(void*) { return 0; }
char* getenv(const char*) { return nullptr; }
long time(long* now) { return now ? *now = 0 : 0; }

void abort() { __builtin_trap(); }
void exit(int) { __builtin_trap(); }
void __assert_fail(const char*, const char*, int, const char*) { __builtin_trap(); }

static uint64_t randomState;
void srand(unsigned seed) { randomState = seed; }
int rand() { return (randomState = randomState * 6364136223846793005 + 1442695040888963407) >> 33; }

}  // extern "C"
