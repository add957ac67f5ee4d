// Decodes each shape's record.
#include "model/words.h"

#include <algorithm>

namespace rollcall::model {
namespace {

std::string flag_names(std::int32_t flags, std::initializer_list<const char*> names, const char* none) {
    std::string text;
    for (const char* name : names) {
        if ((flags & 1) != 0) text.append(text.empty() ? "" : "|").append(name);
        flags >>= 1;
    }
    return text.empty() ? none : text;
}

std::string payload(const Entry& entry) {
    if (entry.bytes == format::any_bytes) return "packed data";
    std::string size = counted(entry.bytes, "byte");
    if (entry.bytes == 0 || entry.signature == format::any_signature) return size;
    for (const auto element : {format::Element::integer, format::Element::real}) {
        for (std::uint64_t width = 1; width <= 16; width *= 2) {
            const bool is_made_of = entry.signature == format::signature_of(element, width) ||
                                    entry.signature == format::weight(element, width) * (entry.bytes / width);
            if (entry.bytes % width != 0 || !is_made_of) continue;
            return fmt::format("{} x {}{} ({})", entry.bytes / width,
                               element == format::Element::real ? "float" : "int", 8 * width, size);
        }
    }
    return fmt::format("{} of mixed types (signature {:04x})", size, entry.signature >> 48U);
}

void add_netcdf_open(const Entry& entry, std::vector<Argument>& all) {
    constexpr std::array<std::pair<int, const char*>, 6> flags{{{0x1, "NC_WRITE"},
                                                                {0x4, "NC_NOCLOBBER"},
                                                                {0x20, "NC_64BIT_DATA"},
                                                                {0x100, "NC_CLASSIC_MODEL"},
                                                                {0x200, "NC_64BIT_OFFSET"},
                                                                {0x1000, "NC_NETCDF4"}}};
    std::string mode;
    for (const auto& [bit, name] : flags) {
        if ((entry.tag & bit) != 0) mode.append(mode.empty() ? "" : "|").append(name);
    }
    if (mode.empty()) mode = call_name(entry.call).find("create") != std::string::npos ? "NC_CLOBBER" : "NC_NOWRITE";
    all = {{"file", entry.text}, {"mode", mode}};
}

void add_object_arguments(const Entry& entry, std::vector<Argument>& all) {
    const Shape shape = info(entry.call).shape;
    if (shape == Shape::h5_file_open || shape == Shape::h5_file_delete) {
        all.push_back({"file", entry.text});
        if (entry.call == Call::H5Fcreate) {
            all.push_back({"mode", (entry.tag & 2) != 0 ? "replace" : "create only if absent"});
        } else if (shape == Shape::h5_file_open) {
            all.push_back({"mode", std::string((entry.tag & 1) != 0 ? "read-write" : "read-only") +
                                       (entry.tag > 1 ? ", SWMR" : "")});
        }
        return;
    }
    for (const std::string_view field : fields(entry.text)) {
        const std::size_t equals = all.empty() ? std::string_view::npos : field.find('=');
        all.push_back(
            {std::string(all.empty() ? "name" : field.substr(0, equals)), std::string(field.substr(equals + 1))});
    }
    // Some of netCDF's calls are about the whole file.
    if (is_netcdf(entry.call) && !all.empty() && all.front().value.empty()) all.erase(all.begin());
    if (entry.collective_mode) all.push_back({"transfer", "collective"});
}

void add_peer_arguments(const Scope* scope, const Entry& entry, std::vector<Argument>& all) {
    const CallInfo& call = info(entry.call);
    if (awaits_lock(call.shape)) {
        all.push_back({"target", entry.peer == format::any_peer ? "every rank" : peer_name(scope, entry.peer)});
        if (call.shape == Shape::lock)
            all.push_back({"mode", entry.tag == format::lock_exclusive ? "exclusive" : "shared"});
        return;
    }
    if (call.has(Arg::destination))
        all.push_back({"to", peer_name(scope, entry.peer) + " with " + tag_name(entry.tag)});
    if (call.has(Arg::source))
        all.push_back({"from", peer_name(scope, entry.source) + " with " + tag_name(entry.receive_tag)});
}

}  // namespace

std::vector<Argument> arguments(const Job& job, const Process& process, const Entry& entry) {
    const CallInfo& call = info(entry.call);
    std::vector<Argument> all;
    if (call.shape == Shape::nc_open) {
        add_netcdf_open(entry, all);
    } else if (is_above_mpi(entry.call)) {
        add_object_arguments(entry, all);
    } else if (call.shape == Shape::file_open) {
        all.push_back({"file", entry.text});
        all.push_back({"mode", flag_names(entry.tag,
                                          {"CREATE", "RDONLY", "WRONLY", "RDWR", "DELETE_ON_CLOSE", "UNIQUE_OPEN",
                                           "EXCL", "APPEND", "SEQUENTIAL"},
                                          "0")});
    } else if (call.shape == Shape::wait_all || call.shape == Shape::wait_any || call.shape == Shape::test_some) {
        if (entry.requests() > 1) all.push_back({"requests", std::to_string(entry.requests())});
    } else if (call.shape == Shape::abort) {
        all.push_back({"code", std::to_string(entry.tag)});
    } else if (entry.position == 0) {
        add_peer_arguments(job.scope(process, entry.scope), entry, all);
    } else {
        if (call.has(Arg::root))
            all.push_back({"root", entry.peer == format::any_peer ? "MPI_PROC_NULL" : std::to_string(entry.peer)});
        if (call.has(Arg::operation) && entry.tag != format::any_tag) {
            const auto known = static_cast<std::size_t>(entry.tag) - 1;
            all.push_back(
                {"operation", std::string(known < format::reduction_names.size() ? format::reduction_names[known]
                                                                                 : "a user-defined operation")});
        }
        if (has_equal_shares(call.shape)) all.push_back({"data", payload(entry)});
        if (call.has(Arg::assertion))
            all.push_back({"assertion", flag_names(entry.tag, {"MPI_MODE_NOPRECEDE", "MPI_MODE_NOSUCCEED"}, "none")});
        if (call.has(Arg::file_size)) all.push_back({"size", std::to_string(entry.bytes)});
        if (call.has(Arg::whence)) {
            all.push_back({"offset", std::to_string(entry.bytes)});
            all.push_back({"whence", std::to_string(entry.tag)});
        }
        if (call.has(Arg::dimensions)) all.push_back({"dimensions", std::to_string(entry.tag)});
        if (call.has(Arg::nodes)) all.push_back({"nodes", std::to_string(entry.tag)});
        if (call.has(Arg::atomic)) all.push_back({"flag", entry.tag != 0 ? "true" : "false"});
        if (call.has(Arg::representation) && !entry.text.empty()) all.push_back({"representation", entry.text});
    }
    return all;
}

std::string words(const std::vector<Argument>& arguments) {
    constexpr std::array speak_for_themselves{"name", "file", "mode", "operation", "data", "transfer"};
    std::string text;
    for (const Argument& argument : arguments) {
        const bool bare = std::ranges::find(speak_for_themselves, argument.name) != speak_for_themselves.end();
        text += (text.empty() ? "" : ", ") + (bare ? "" : argument.name + " ") + argument.value;
    }
    return text;
}

std::string subject(const Entry& entry) {
    if (text_is_file(entry.shape())) return std::string(base_name(entry.text));
    return is_above_mpi(entry.call) ? entry.text.substr(0, entry.text.find(format::field_separator)) : "";
}

std::string call_name(const Entry& entry) { return call_name(entry.programs_call()); }

std::string call_name(Call call) {
    std::string name(info(call).name);
    const std::string_view tail = name.ends_with("_all") ? "_all" : "";
    return name.insert(name.size() - tail.size(), suffix_names[static_cast<std::size_t>(suffix_of(call))]);
}

std::string_view library_name(Call call) {
    return info(call).api == Api::pnetcdf ? "PnetCDF" : is_netcdf(call) ? "netCDF" : "HDF5";
}

std::string call_chain(const Activity& activity) {
    std::string text;
    for (const Entry& entry : activity.calls) {
        const std::string what = subject(entry);
        const bool unnamed_outer = entry.by_hdf5 && entry.outer == Call::none;
        text += fmt::format("{}{}{}{}", text.empty() ? "" : " > ", unnamed_outer ? "HDF5 > " : "",
                            call_name(entry.call), what.empty() ? "" : " " + what);
        if (is_netcdf(entry.call)) break;
    }
    return text;
}

std::string scope_name(const Job& job, const ScopeView& scope) {
    std::string file(base_name(scope.name));
    const std::optional<Site>& site = job.site(scope.created_at);
    const std::string origin = call_name(scope.created_by) + (site ? " at " + site->words() : "");
    switch (scope.kind) {
        case ScopeKind::world:
            return "MPI_COMM_WORLD";
        case ScopeKind::self:
            return "MPI_COMM_SELF";
        case ScopeKind::communicator:
            return (scope.by_hdf5 ? fmt::format("{}'s", library_name(scope.created_by)) : "the") +
                   " communicator from " + origin;
        case ScopeKind::window:
            return "the window from " + origin;
        case ScopeKind::meeting:
            return "the group of " + origin;
        case ScopeKind::hdf5_opens:
            return "HDF5 file opens";
        case ScopeKind::hdf5_reads:
            return "the metadata of " + file;
        default:
            return file;
    }
}

std::string scope_name(const Job& job, const Process& process, format::ScopeNumber number) {
    const ScopeView* scope = process.scope(number);
    return scope != nullptr ? scope_name(job, *scope) : "";
}

std::string scope_name(const Job& job, const Scope& scope) { return scope_name(job, scope.any()); }

std::string peer_name(const Scope* scope, std::int32_t peer) {
    if (peer < 0) return peer == format::any_peer ? "any rank" : "MPI_PROC_NULL";
    const Rank rank = scope != nullptr ? scope->rank_at(peer) : unknown_rank;
    return rank != unknown_rank ? fmt::format("rank {}", rank) : fmt::format("rank {} of its communicator", peer);
}

std::string tag_name(std::int32_t tag) {
    return tag >= 0 ? fmt::format("tag {}", tag) : tag == format::any_tag ? "any tag" : "some tag";
}

std::string duration(std::uint64_t milliseconds) {
    const double seconds = static_cast<double>(milliseconds) / 1000;
    if (seconds < 1) return fmt::format("{} ms", milliseconds);
    if (seconds < 120) return seconds < 9.95 ? fmt::format("{:.2g} s", seconds) : fmt::format("{:.0f} s", seconds);
    return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> fields(std::string_view text) {
    std::vector<std::string_view> parts;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(format::field_separator, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

}  // namespace rollcall::model
