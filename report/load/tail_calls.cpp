// Follows the call sites that compilers describe in optimised code.
#include "load/tail_calls.h"

#include <algorithm>

#include "load/debug_entries.h"

namespace rollcall::load {
namespace {

using Chain = std::vector<Dwarf_Addr>;

struct CallSite {
    Dwarf_Addr after = 0;
    std::string callee;  // empty for a call through a pointer
    bool jumps = false;
};

// DWARF 4 has GNU's names for what DWARF 5 made standard.
void add_call_sites(Dwarf_Die& scope, Dwarf_Addr bias, std::vector<CallSite>& sites) {
    for (Dwarf_Die& entry : children_of(scope)) {
        const int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) add_call_sites(entry, bias, sites);
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) continue;
        const bool gnu = tag == DW_TAG_GNU_call_site;
        Dwarf_Attribute attribute;
        CallSite site{.jumps = dwarf_hasattr(&entry, gnu ? DW_AT_GNU_tail_call : DW_AT_call_tail_call) != 0};
        // Clang gives the address of a jump itself.
        if (dwarf_formaddr(dwarf_attr(&entry, DW_AT_call_pc, &attribute), &site.after) == 0) ++site.after;
        dwarf_formaddr(dwarf_attr(&entry, gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute), &site.after);
        site.after += bias;
        Dwarf_Die callee;
        if (dwarf_formref_die(dwarf_attr(&entry, gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
                              &callee) != nullptr) {
            site.callee = linker_name_of(callee);
        }
        sites.push_back(std::move(site));
    }
}

std::vector<CallSite> call_sites_of_function_at(Dwfl_Module* module, Dwarf_Addr address) {
    std::vector<CallSite> sites;
    std::optional<Unit> unit = unit_at(module, address);
    std::vector<Dwarf_Die> scopes = unit ? scopes_at(unit->entry, address - unit->bias) : std::vector<Dwarf_Die>();
    if (unit && !scopes.empty()) add_call_sites(scopes.front(), unit->bias, sites);
    return sites;
}

// Without the compiler's mark on a copy, such as ".constprop.0".
std::string_view original(std::string_view symbol) { return symbol.substr(0, symbol.find('.')); }

class Search {
  public:
    Search(Dwfl_Module* module, std::string_view goal) : module_(module), goal_(original(goal)) {}

    void follow(std::string_view callee, const Chain& so_far) {
        constexpr std::size_t longest = 4;
        if (is_goal(callee)) return found.push_back(so_far);
        unsure = unsure || callee.empty() || so_far.size() == longest;
        if (unsure) return;
        for (const Dwarf_Addr entry : entries_of(callee)) {
            for (const CallSite& site : call_sites_of_function_at(module_, entry)) {
                if (!site.jumps) continue;
                Chain chain = so_far;
                chain.push_back(site.after);
                follow(site.callee, chain);
            }
        }
    }

    std::vector<Chain> found;
    bool unsure = false;

  private:
    [[nodiscard]] bool is_goal(std::string_view callee) const {
        return goal_.empty() ? callee.starts_with("MPI_") || callee.starts_with("H5") : original(callee) == goal_;
    }
    [[nodiscard]] std::vector<Dwarf_Addr> entries_of(std::string_view function) const {
        std::vector<Dwarf_Addr> entries;
        for (int index = 0, count = dwfl_module_getsymtab(module_); index < count; ++index) {
            GElf_Sym symbol;
            GElf_Addr address = 0;
            const char* name = dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
            if (name != nullptr && symbol.st_size > 0 && original(name) == function &&
                !std::string_view(name).ends_with(".cold")) {
                entries.push_back(address);
            }
        }
        return entries;
    }

    Dwfl_Module* module_;
    std::string_view goal_;
};

}  // namespace

Chain tail_calls_after(Dwfl_Module* module, Dwarf_Addr return_address, std::string_view next_symbol) {
    const std::vector<CallSite> sites = call_sites_of_function_at(module, return_address - 1);
    const auto call = std::ranges::find(sites, return_address, &CallSite::after);
    if (call == sites.end()) return {};
    Search search(module, next_symbol);
    search.follow(call->callee, {});
    return !search.unsure && search.found.size() == 1 ? search.found.front() : Chain();
}

}  // namespace rollcall::load
