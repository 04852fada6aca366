/* Copy from a mapped file. If it has become shorter, the system raises SIGBUS: fail instead. */
#ifndef SNSFILTER_MAPPED_H
#define SNSFILTER_MAPPED_H

#include "utf8.h"

enum { SOURCE_IS_GONE = -1 };

/* Windows lets nobody shorten a mapped file, and WebAssembly has no signals. */
#if defined(_WIN32) || defined(__wasm__)
static inline void guard_mappings(void) {}
static inline void unguard_mappings(void) {}
#define GUARDED(work) return work
#else
#include <setjmp.h>
#include <signal.h>

static _Thread_local sigjmp_buf *volatile landing;
static struct sigaction earlier_action;
static size_t guards;

static void on_bus_error(int number) {
    if (landing) siglongjmp(*landing, 1);
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

/* Call these with the GIL, around copies. The program has its own handler at all other times. */
static inline void guard_mappings(void) {
    struct sigaction action = {.sa_handler = on_bus_error, .sa_flags = SA_NODEFER};
    if (!guards++) sigaction(SIGBUS, &action, &earlier_action);
}

static inline void unguard_mappings(void) {
    struct sigaction current;
    if (!--guards && !sigaction(SIGBUS, NULL, &current) && current.sa_handler == on_bus_error)
        sigaction(SIGBUS, &earlier_action, NULL);
}

#define GUARDED(work) \
    sigjmp_buf place; \
    if (sigsetjmp(place, 0)) return landing = NULL, SOURCE_IS_GONE; \
    landing = &place; \
    int result = (work); \
    return landing = NULL, result
#endif

/* Called through pointers, so that no compiler moves their reads out of the guard. */
static int (*volatile plain_take_in)(uint8_t *, const uint8_t *, size_t, uint8_t *) = take_in;
static void *(*volatile plain_copy)(void *, const void *, size_t) = memcpy;

static int guarded_take_in(uint8_t *text, const uint8_t *source, size_t size, uint8_t *bitmap) {
    GUARDED(plain_take_in(text, source, size, bitmap));
}

static int guarded_copy(void *out, const void *source, size_t size) {
    GUARDED(plain_copy(out, source, size) != NULL);
}

#endif
