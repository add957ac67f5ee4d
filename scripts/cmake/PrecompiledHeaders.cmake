# Most of the time to compile a file goes into the same few library headers.
set(standard <algorithm> <array> <atomic> <optional> <span> <string> <string_view> <unordered_map> <vector>)
target_precompile_headers(rollcall_preload PRIVATE ${standard})
target_precompile_headers(rollcall_report PRIVATE
  ${standard} <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory> <ranges> <set> <spdlog/fmt/fmt.h>)
