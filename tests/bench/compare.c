// Two launches differ by more than the costs in question, so the tool is switched in and out of a running process.
#define _GNU_SOURCE
#include "compare.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// An entry of some library's table of imports that points into the tool. LD_BIND_NOW has filled them all.
struct Import {
    void** slot;
    void* target[2];
};

static struct Import imports[16384];
static int import_count;
static struct link_map* tool;

static struct link_map* owner_of(const void* address) {
    Dl_info info;
    struct link_map* owner = NULL;
    return dladdr1(address, &info, (void**)&owner, RTLD_DL_LINKMAP) != 0 ? owner : NULL;
}

static void* real_definition(const char* name) {
    // A tool may answer dlsym with its own wrapper.
    void* (*const own_dlsym)(void*, const char*) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    for (const struct link_map* module = tool->l_next; module != NULL; module = module->l_next) {
        void* handle = dlopen(module->l_name, RTLD_NOW | RTLD_NOLOAD);
        void* found = handle != NULL ? own_dlsym(handle, name) : NULL;
        if (found != NULL && owner_of(found) != tool) return found;
    }
    return NULL;
}

static ElfW(Addr) dynamic_entry(const struct link_map* module, long tag) {
    const ElfW(Dyn)* entry = module->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_un.d_ptr;
}

static void find_imports(const struct link_map* module, long table_tag, long size_tag) {
    const ElfW(Rela)* table = (const void*)dynamic_entry(module, table_tag);
    const ElfW(Sym)* symbols = (const void*)dynamic_entry(module, DT_SYMTAB);
    const char* names = (const void*)dynamic_entry(module, DT_STRTAB);
    for (size_t at = 0; at < dynamic_entry(module, size_tag) / sizeof *table; ++at) {
        const long type = ELF64_R_TYPE(table[at].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        const char* name = names + symbols[ELF64_R_SYM(table[at].r_info)].st_name;
        void** slot = (void**)(module->l_addr + table[at].r_offset);
        const int wrapped = strcasestr(name, "MPI_") != NULL || strncmp(name, "H5", 2) == 0;
        if (!wrapped || owner_of(*slot) != tool) continue;
        // Null for a weak name that only the tool defines, as it would be without the tool.
        void* real = real_definition(name);
        mprotect((void*)((size_t)slot & ~(size_t)4095), 4096, PROT_READ | PROT_WRITE);
        imports[import_count++] = (struct Import){slot, {real, *slot}};
    }
}

void route_through_tool(int through) {
    if (tool == NULL) {
        dlinfo(dlopen(getenv("BENCH_TOOL"), RTLD_NOW), RTLD_DI_LINKMAP, &tool);
        for (const struct link_map* module = _r_debug.r_map; module != NULL; module = module->l_next) {
            if (module == tool) continue;
            find_imports(module, DT_JMPREL, DT_PLTRELSZ);
            find_imports(module, DT_RELA, DT_RELASZ);
        }
    }
    for (int at = 0; at < import_count; ++at) *imports[at].slot = imports[at].target[through];
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static double time_batch(void (*batch)(int), int through) {
    route_through_tool(through);
    // Once untimed: the switch has cooled the caches, and left the ranks out of step.
    batch(through);
    const double start = nanoseconds();
    batch(through);
    return nanoseconds() - start;
}

void compare(const char* label, void (*batch)(int through), int calls, int pairs) {
    double direct[pairs];
    double added[pairs];
    for (int pair = 0; pair < pairs; ++pair) {
        double taken[2];
        for (int turn = pair; turn < pair + 2; ++turn) taken[turn % 2] = time_batch(batch, turn % 2) / calls;
        direct[pair] = taken[0];
        added[pair] = taken[1] - taken[0];
    }
    route_through_tool(1);
    printf("cost %s %.1f %.1f\n", label, median(direct, pairs), median(added, pairs));
    fflush(stdout);
}
