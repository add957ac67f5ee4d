// The file is text, so that whoever sends a folder can see what it holds.
#include "load/kept_lines.h"

#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

namespace rollcall::load {
namespace {

constexpr std::string_view kept_lines_heading = "rollcall lines 1";

void write_frame(std::ostream& out, const model::Site& frame) {
    out << std::quoted(frame.file) << ' ' << frame.line << ' ' << std::quoted(frame.function) << ' '
        << std::quoted(frame.module) << ' ' << frame.offset << ' ' << std::quoted(frame.called) << ' '
        << frame.in_branch << ' ' << frame.loop << ' ' << frame.installed << ' ' << std::quoted(frame.source) << ' '
        << (frame.excerpt ? frame.excerpt->size() : 0) << '\n';
    if (!frame.excerpt) return;
    for (const std::string& line : *frame.excerpt) out << "  " << std::quoted(line) << '\n';
}

model::Site read_frame(std::istream& in) {
    model::Site frame;
    std::size_t count = 0;
    in >> std::quoted(frame.file) >> frame.line >> std::quoted(frame.function) >> std::quoted(frame.module) >>
        frame.offset >> std::quoted(frame.called) >> frame.in_branch >> frame.loop >> frame.installed >>
        std::quoted(frame.source) >> count;
    frame.line = std::clamp(frame.line, 0, INT32_MAX / 2);
    std::vector<std::string> excerpt;
    for (std::string line; excerpt.size() < count && in >> std::quoted(line);) excerpt.push_back(line);
    if (!excerpt.empty()) frame.excerpt = std::make_shared<const std::vector<std::string>>(std::move(excerpt));
    return frame;
}

std::uint64_t key_of_place(const model::CodePlace& place) {
    if (const model::Module* module = place.module) {
        const std::uint64_t build = module->build_id.empty() ? module->stamp : hash_text(module->build_id);
        return hash_text(module->path, mix(build, place.return_address));
    }
    return hash_text(place.function,
                     hash_text(place.file, mix(place.line, mix(place.columns.first, place.columns.end))));
}

// A host that lacks the binary learns nothing, and another may do better.
bool says_nothing(const std::vector<model::Site>& frames) {
    return frames.size() == 1 && frames[0].line == 0 && frames[0].function.empty() && frames[0].called.empty() &&
           !frames[0].installed;
}

}  // namespace

std::uint64_t key_of(const model::CodePlace& place, const model::CodePlace* called) {
    return mix(key_of_place(place), called != nullptr ? key_of_place(*called) : 0);
}

void read_kept_lines(const fs::path& file, KeptLines& lines) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) return;
    std::ifstream in(file);
    std::string heading;
    if (!std::getline(in, heading) || heading != kept_lines_heading) return;
    std::uint64_t key = 0;
    for (std::size_t count = 0; in >> key >> count;) {
        std::vector<model::Site> frames;
        while (frames.size() < count && in) frames.push_back(read_frame(in));
        if (in) lines.try_emplace(key, std::move(frames));
    }
}

void keep_lines(const RunFolder& folder, const std::string& name, const model::Run& run,
                std::chrono::milliseconds patience) {
    if (run.jobs.empty()) return;
    const model::Paths& paths = *run.jobs.front().paths;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    paths.resolve_places([&] { return std::chrono::steady_clock::now() < deadline; });

    std::ostringstream out;
    out << kept_lines_heading << '\n';
    paths.each_resolved(
        [&](const model::CodePlace& place, const model::CodePlace* called, const std::vector<model::Site>& frames) {
            if (says_nothing(frames)) return;
            out << key_of(place, called) << ' ' << frames.size() << '\n';
            for (const model::Site& frame : frames) write_frame(out, frame);
        });
    try {
        const std::string file = name + kept_lines_extension;
        if (folder.read(file) != out.view()) folder.write(file, out.view());
    } catch (const std::system_error&) {
        // The program and its sources still give the lines.
    }
}

}  // namespace rollcall::load
