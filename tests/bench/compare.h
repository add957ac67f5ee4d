// Times a batch of calls with and without a preloaded tool, in turns inside one process.
#pragma once

// Rewires every library's MPI and HDF5 calls: to the tool that BENCH_TOOL names, or straight past it.
void route_through_tool(int through);

// `batch` makes `calls` calls. Prints "cost LABEL", then the median nanoseconds of a direct call and those added.
void compare(const char* label, void (*batch)(int through), int calls, int pairs);
