// Appends to the log's sites and strings.
#include "sites/site_table.h"

namespace rollcall {

format::SiteIndex SiteTable::add(const format::Site& site) {
    const std::uint64_t key = mix(site.file, site.place);
    if (const auto found = sites_.find(key); found != sites_.end()) return found->second;
    const auto table = format::table<format::Site>(header_, format::sites);
    std::uint64_t& used = header_.sections[format::sites].used;
    if (site.file == 0 || used == table.size()) return format::SiteIndex::unknown;
    const auto index = static_cast<format::SiteIndex>(used);
    table[used] = site;
    format::publish(used, used + 1);
    return sites_[key] = index;
}

std::uint32_t SiteTable::add(std::string_view text) {
    if (const auto found = strings_.find(text); found != strings_.end()) return found->second;
    const auto table = format::table<char>(header_, format::strings);
    std::uint64_t& used = header_.sections[format::strings].used;
    if (used + text.size() + 1 > table.size()) return 0;
    const auto offset = static_cast<std::uint32_t>(used);
    text.copy(&table[offset], text.size());
    format::publish(used, used + text.size() + 1);
    return strings_[{&table[offset], text.size()}] = offset;
}

}  // namespace rollcall
